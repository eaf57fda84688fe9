// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Calls back the owner of an offloaded job.
 *
 * The crypto API's rule is that a callback runs with bottom halves off. But
 * dm-crypt's callback sleeps: it allocates for the Elephant diffuser, and on
 * older kernels it submits a write and waits until the disk has room. That disk
 * may be a file on another encrypted volume, whose callbacks must then still run.
 *
 * So each client with such a callback gets a work queue of its own, with a
 * rescuer thread. Nothing can be allocated in the request path, so a few spare
 * queues are kept ready, and a job that finds none stays on the CPU.
 */
#include <linux/prefetch.h>
#include <linux/slab.h>

#include "callbacks.h"
#include "compat.h"
#include "stats.h"
#include "workqueues.h"

#define SPARE_QUEUES	4
#define MAX_QUEUES	1024

/*
 * Finished jobs, and the work item that calls them back. A work item inside
 * a job would not do. The callback frees it before it sleeps, and if another
 * volume reused that address, the kernel would run its work after the sleeper's.
 */
struct finished_list {
	struct llist_head jobs;
	struct work_struct work;
} ____cacheline_aligned;

struct cpu_lists {
	/* By direction, so that reads pass writes that are waiting for the disk. */
	struct finished_list lists[2];
};

struct gpucrypt_callback_queue {
	struct workqueue_struct *wq;
	struct cpu_lists __percpu *cpus;
	struct work_struct destroy;
};

static void make_spares(struct work_struct *work);

static struct gpucrypt_callback_queue *spares[SPARE_QUEUES];
static DEFINE_SPINLOCK(claim_lock);	/* held while a spare goes to a client */
static DECLARE_WORK(spares_work, make_spares);
static atomic_t queue_count;
/* For callbacks that do not sleep, but were found by a submitter, who may hold any lock. */
static DEFINE_PER_CPU_ALIGNED(struct finished_list, shared_lists);

static void call_back(struct gpucrypt_job *job)
{
	const struct gpucrypt_service *service = gpucrypt_job_service(job);

	if (job->callback_may_sleep) {
		service->complete(job);
	} else if (job->probe) {
		complete(job->probe);
	} else {
		local_bh_disable();
		service->complete(job);
		local_bh_enable();
	}
}

/*
 * A job lies inside its owner's request, which the callback reads, and often frees for
 * this CPU to use again. Another CPU may have had those lines.
 */
static void prefetch_request(const struct gpucrypt_job *job)
{
	const int before = 192, after = 512;
	int at;

	for (at = -before; at < after; at += L1_CACHE_BYTES)
		prefetchw((const char *)job + at);
}

static void call_back_list(struct work_struct *work)
{
	struct finished_list *list = container_of(work, struct finished_list, work);
	struct llist_node *first = llist_reverse_order(llist_del_all(&list->jobs));
	struct gpucrypt_job *job, *next;

	gpucrypt_stat_inc(GPUCRYPT_STAT_CALLBACK_BATCHES);
	llist_for_each_entry_safe(job, next, first, finished) {
		if (job->finished.next)
			prefetch_request(next);
		call_back(job);
		cond_resched();
	}
}

static void destroy_queue(struct gpucrypt_callback_queue *queue)
{
	if (queue->wq)
		destroy_workqueue(queue->wq);
	free_percpu(queue->cpus);
	kfree(queue);
	atomic_dec(&queue_count);
}

static void destroy_work(struct work_struct *work)
{
	/* The last callback can run while hand_over() still uses the queue. */
	synchronize_rcu();
	destroy_queue(container_of(work, struct gpucrypt_callback_queue, destroy));
}

static struct gpucrypt_callback_queue *make_queue(void)
{
	struct gpucrypt_callback_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL);
	int cpu, i;

	if (!queue)
		return NULL;
	atomic_inc(&queue_count);
	INIT_WORK(&queue->destroy, destroy_work);
	queue->cpus = alloc_percpu(struct cpu_lists);
	queue->wq = alloc_workqueue("gpucrypt_callback", WQ_MEM_RECLAIM | GPUCRYPT_WQ_PERCPU, 0);
	if (!queue->cpus || !queue->wq) {
		destroy_queue(queue);
		return NULL;
	}
	for_each_possible_cpu(cpu) {
		struct cpu_lists *own = per_cpu_ptr(queue->cpus, cpu);

		for (i = 0; i < ARRAY_SIZE(own->lists); i++)
			INIT_WORK(&own->lists[i].work, call_back_list);
	}
	return queue;
}

/* Only this fills a place, and a work item never runs twice at once. */
static void make_spares(struct work_struct *work)
{
	int i;

	for (i = 0; i < SPARE_QUEUES && atomic_read(&queue_count) < MAX_QUEUES; i++) {
		if (READ_ONCE(spares[i]))
			continue;
		/* The queue's fields before its address. Pairs with the xchg() below. */
		smp_store_release(&spares[i], make_queue());
	}
}

bool gpucrypt_callbacks_claim(struct gpucrypt_client *client)
{
	int i;

	spin_lock_bh(&claim_lock);
	for (i = 0; i < SPARE_QUEUES && !client->callbacks; i++) {
		/* The xchg() orders the queue's fields before its address, for READ_ONCE(). */
		if (READ_ONCE(spares[i]))
			WRITE_ONCE(client->callbacks, xchg(&spares[i], NULL));
	}
	spin_unlock_bh(&claim_lock);
	queue_work(gpucrypt_chore_wq, &spares_work);
	return READ_ONCE(client->callbacks);
}

/* For a client that is being freed, perhaps by a callback on its own queue. */
void gpucrypt_callbacks_release(struct gpucrypt_client *client)
{
	if (client->callbacks)
		queue_work(gpucrypt_chore_wq, &client->callbacks->destroy);
}

/* On the submitter's CPU, whose cache has the caller's own state. */
static struct finished_list *list_for(struct gpucrypt_job *job)
{
	if (job->cpu == WORK_CPU_UNBOUND)
		job->cpu = raw_smp_processor_id();
	if (!job->callback_may_sleep)
		return per_cpu_ptr(&shared_lists, job->cpu);
	return &per_cpu_ptr(job->client->callbacks->cpus, job->cpu)->lists[job->writes];
}

/* The jobs from @newest back to @oldest are linked, and go on one list. */
static void hand_over(struct gpucrypt_job *newest, struct gpucrypt_job *oldest)
{
	struct workqueue_struct *wq = newest->callback_may_sleep ? newest->client->callbacks->wq :
								   gpucrypt_request_wq;
	struct finished_list *list = list_for(newest);
	unsigned int cpu = newest->cpu;

	rcu_read_lock();
	if (llist_add_batch(&newest->finished, &oldest->finished, &list->jobs))
		queue_work_on(cpu_online(cpu) ? cpu : WORK_CPU_UNBOUND, wq, &list->work);
	rcu_read_unlock();
}

/* Never sleeps, but may run the callback. The job may be gone when this returns. */
void gpucrypt_callbacks_complete(struct gpucrypt_job *job)
{
	if (job->callback_may_sleep)
		hand_over(job, job);
	else
		call_back(job);
}

/* The same, with one run of a work item for many. @in_submitter runs no callback here. */
void gpucrypt_callbacks_complete_all(struct gpucrypt_transfers *jobs, bool in_submitter)
{
	struct gpucrypt_job *job, *newest = NULL, *oldest = NULL;
	struct gpucrypt_transfer *following;

	gpucrypt_for_each_job(job, following, jobs) {
		if (!job->callback_may_sleep && !in_submitter) {
			call_back(job);
			continue;
		}
		if (newest && list_for(job) == list_for(newest)) {
			job->finished.next = &newest->finished;
		} else {
			if (newest)
				hand_over(newest, oldest);
			oldest = job;
		}
		newest = job;
	}
	if (newest)
		hand_over(newest, oldest);
}

void gpucrypt_callbacks_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_WORK(&per_cpu_ptr(&shared_lists, cpu)->work, call_back_list);
	make_spares(NULL);
}

void gpucrypt_callbacks_exit(void)
{
	int i;

	cancel_work_sync(&spares_work);
	for (i = 0; i < SPARE_QUEUES; i++)
		if (spares[i])
			destroy_queue(spares[i]);
}
