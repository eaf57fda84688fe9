// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/sched/mm.h>

#include "callbacks.h"
#include "redo.h"
#include "stats.h"
#include "workqueues.h"

static void run_next(struct work_struct *work)
{
	struct gpucrypt_job *job = container_of(work, struct gpucrypt_job, work);
	/* Every volume shares this work queue, so reclaim must not wait for one from here. */
	unsigned int flags = memalloc_noio_save();

	job->next(job);
	memalloc_noio_restore(flags);
}

/* Continues in task context. The step may defer again, or complete the job. */
void gpucrypt_redo_defer(struct gpucrypt_job *job, gpucrypt_step_t next)
{
	job->next = next;
	INIT_WORK(&job->work, run_next);
	queue_work(gpucrypt_cpu_is_shared() ? gpucrypt_request_wq : gpucrypt_reap_wq, &job->work);
}

static void run(struct gpucrypt_job *job)
{
	gpucrypt_job_service(job)->run_on_cpu(job, job->src, job->dst, gpucrypt_callbacks_complete);
}

/* The job's destination must be untouched. An example fails instead: it is there to test a worker. */
void gpucrypt_redo(struct gpucrypt_job *job)
{
	if (job->probe) {
		job->err = -EAGAIN;
		complete(job->probe);
	} else {
		gpucrypt_redo_defer(job, run);
	}
}

/* The same, for a job that a worker had. */
void gpucrypt_redo_lost(struct gpucrypt_job *job)
{
	if (!job->probe)
		gpucrypt_job_count(job, GPUCRYPT_STAT_REPLAYED);
	gpucrypt_redo(job);
}
