// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The end of a job: its sampled check, its redo on the CPU, and its callback. */
#include <crypto/scatterwalk.h>
#include <linux/bitmap.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "queue/queue.h"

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
	bool waiting;	/* take_over() has seen jobs here since the work item last started */
} ____cacheline_aligned;

struct cpu_lists {
	/* By direction, so that reads pass writes that are waiting for the disk. */
	struct finished_list lists[2];
};

struct gpucrypt_callback_queue {
	struct workqueue_struct *wq;
	struct cpu_lists __percpu *cpus;
	/* A delayed work item would not do: its timer runs in softirq, which can be held up too. */
	struct hrtimer takeover_timer;
	struct work_struct takeover;
	struct work_struct destroy;
};

static void make_spares(struct work_struct *work);

static struct gpucrypt_callback_queue *spares[SPARE_QUEUES];
static DEFINE_SPINLOCK(claim_lock);	/* held while a spare goes to a client */
static DECLARE_WORK(spares_work, make_spares);
static atomic_t queue_count;

static void call_back(struct gpucrypt_job *job)
{
	const struct gpucrypt_service *service = gpucrypt_job_service(job);

	trace_gpucrypt_complete(job);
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

static void call_back_list(struct work_struct *work)
{
	struct finished_list *list = container_of(work, struct finished_list, work);
	struct llist_node *first = llist_reverse_order(llist_del_all(&list->jobs));
	struct gpucrypt_job *job, *next;

	WRITE_ONCE(list->waiting, false);
	gpucrypt_stat_inc(GPUCRYPT_STAT_CALLBACK_BATCHES);
	llist_for_each_entry_safe(job, next, first, node) {
		call_back(job);
		cond_resched();
	}
}

static enum hrtimer_restart start_takeover(struct hrtimer *timer)
{
	struct gpucrypt_callback_queue *queue = container_of(timer, typeof(*queue), takeover_timer);

	queue_work(gpucrypt_poll_wq, &queue->takeover);
	return HRTIMER_NORESTART;
}

static void arm_takeover(struct gpucrypt_callback_queue *queue)
{
	if (!hrtimer_is_queued(&queue->takeover_timer))
		hrtimer_start(&queue->takeover_timer, ms_to_ktime(GPUCRYPT_TAKEOVER_MS),
			      HRTIMER_MODE_REL_HARD);
}

/* The jobs from @newest back to @oldest are linked. They may be gone when this returns. */
static void add_to_list(struct gpucrypt_callback_queue *queue, unsigned int cpu, bool encrypts,
			struct llist_node *newest, struct llist_node *oldest)
{
	struct finished_list *list = &per_cpu_ptr(queue->cpus, cpu)->lists[encrypts];

	rcu_read_lock();
	if (llist_add_batch(newest, oldest, &list->jobs)) {
		queue_work_on(cpu_online(cpu) ? cpu : WORK_CPU_UNBOUND, queue->wq, &list->work);
		/* The addition is a full barrier, so a takeover that is armed will see it. */
		arm_takeover(queue);
	}
	rcu_read_unlock();
}

/* Moves jobs that have waited since the last look to this CPU, which is seen to run work items. */
static void take_over(struct work_struct *work)
{
	struct gpucrypt_callback_queue *queue = container_of(work, typeof(*queue), takeover);
	struct llist_node *newest, *oldest;
	bool again = false;
	int cpu, encrypts;

	for_each_possible_cpu(cpu) {
		for (encrypts = 0; encrypts < 2; encrypts++) {
			struct finished_list *list = &per_cpu_ptr(queue->cpus, cpu)->lists[encrypts];

			if (llist_empty(&list->jobs))
				continue;
			again = true;
			newest = READ_ONCE(list->waiting) ? llist_del_all(&list->jobs) : NULL;
			WRITE_ONCE(list->waiting, true);
			if (!newest)
				continue;
			for (oldest = newest; oldest->next;)
				oldest = oldest->next;
			add_to_list(queue, raw_smp_processor_id(), encrypts, newest, oldest);
		}
	}
	if (again)
		arm_takeover(queue);
}

static void destroy_queue(struct gpucrypt_callback_queue *queue)
{
	/* A takeover that began while there were jobs may still arm the timer. */
	cancel_work_sync(&queue->takeover);
	hrtimer_cancel(&queue->takeover_timer);
	cancel_work_sync(&queue->takeover);
	if (queue->wq)
		destroy_workqueue(queue->wq);
	free_percpu(queue->cpus);
	kfree(queue);
	atomic_dec(&queue_count);
}

static void destroy_work(struct work_struct *work)
{
	/* The last callback can run while add_to_list() still uses the queue. */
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
	gpucrypt_hrtimer_setup(&queue->takeover_timer, start_takeover, HRTIMER_MODE_REL_HARD);
	INIT_WORK(&queue->takeover, take_over);
	INIT_WORK(&queue->destroy, destroy_work);
	queue->cpus = alloc_percpu(struct cpu_lists);
	queue->wq = alloc_workqueue("gpucrypt_callback", GPUCRYPT_WQ_NEARBY, 0);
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

static bool share_a_list(const struct gpucrypt_job *one, const struct gpucrypt_job *other)
{
	return one->cpu == other->cpu && one->encrypts == other->encrypts && one->client == other->client;
}

/* To the submitter's CPU, whose cache has the caller's own state. */
static void hand_over(struct gpucrypt_job *newest, struct gpucrypt_job *oldest)
{
	unsigned int cpu = newest->cpu == WORK_CPU_UNBOUND ? raw_smp_processor_id() : newest->cpu;

	add_to_list(newest->client->callbacks, cpu, newest->encrypts, &newest->node, &oldest->node);
}

/* Never sleeps, but may run the callback. The job may be gone when this returns. */
void gpucrypt_complete(struct gpucrypt_job *job)
{
	if (job->callback_may_sleep)
		hand_over(job, job);
	else
		call_back(job);
}

/* The same, with one run of a work item for many. */
void gpucrypt_complete_all(struct gpucrypt_transfers *jobs)
{
	struct gpucrypt_job *job, *newest = NULL, *oldest = NULL;
	struct gpucrypt_transfer *following;

	gpucrypt_for_each_job(job, following, jobs) {
		if (!job->callback_may_sleep) {
			call_back(job);
			continue;
		}
		if (newest && share_a_list(job, newest)) {
			job->node.next = &newest->node;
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

static void run_next(struct work_struct *work)
{
	struct gpucrypt_job *job = container_of(work, struct gpucrypt_job, work);
	/* Every volume shares this work queue, so reclaim must not wait for one from here. */
	unsigned int flags = memalloc_noio_save();

	job->next(job);
	memalloc_noio_restore(flags);
}

/* Continues in a task, on any CPU. The step may defer again, or complete the job. */
static void defer(struct gpucrypt_job *job, gpucrypt_step_t next)
{
	job->next = next;
	INIT_WORK(&job->work, run_next);
	queue_work(gpucrypt_redo_wq, &job->work);
}

/*
 * verify_every: redoes a sampled job on the CPU and compares, as a check of the checksums.
 *
 * dm-crypt's source pages can change during a write, so the source is read
 * once, into a check buffer that feeds both paths. The buffer has two halves:
 * the CPU works in the first, and the worker's result is kept in the second.
 */
#define POOL_PAGES (SZ_4M / PAGE_SIZE)

static u8 *pool;
static struct scatterlist *pool_list;	/* one entry a page */
static DECLARE_BITMAP(pool_used, POOL_PAGES);
static DEFINE_SPINLOCK(pool_lock);

static unsigned int half_pages(const struct gpucrypt_job *job)
{
	return DIV_ROUND_UP(job->transfer.length, PAGE_SIZE);
}

static u8 *cpu_half(const struct gpucrypt_job *job)
{
	return pool + job->sample * PAGE_SIZE;
}

static u8 *worker_half(const struct gpucrypt_job *job)
{
	return cpu_half(job) + half_pages(job) * PAGE_SIZE;
}

/* Makes the job a sampled one, if a buffer is free. */
bool gpucrypt_verify_reserve(struct gpucrypt_job *job, struct gpucrypt_attachment *attachment)
{
	unsigned int count = 2 * half_pages(job);
	unsigned long first;

	spin_lock_bh(&pool_lock);
	first = bitmap_find_next_zero_area(pool_used, POOL_PAGES, 0, count, 0);
	if (first < POOL_PAGES) {
		bitmap_set(pool_used, first, count);
		job->sample = first;
		job->sampled_from = attachment;
		kref_get(&attachment->refs);
	}
	spin_unlock_bh(&pool_lock);
	return gpucrypt_verify_sampled(job);
}

static void release_buffer(struct gpucrypt_job *job)
{
	if (!gpucrypt_verify_sampled(job))
		return;
	memzero_explicit(cpu_half(job), job->transfer.length);
	memzero_explicit(worker_half(job), job->transfer.length);
	spin_lock_bh(&pool_lock);
	bitmap_clear(pool_used, job->sample, 2 * half_pages(job));
	spin_unlock_bh(&pool_lock);
	job->sample = -1;
	gpucrypt_attachment_put(job->sampled_from);
}

const u8 *gpucrypt_verify_input(struct gpucrypt_job *job)
{
	const u8 *input = gpucrypt_job_service(job)->input(job, cpu_half(job));

	if (input != cpu_half(job))
		memcpy(cpu_half(job), input, job->input_length ?: job->transfer.length);
	return cpu_half(job);
}

void gpucrypt_verify_keep_result(struct gpucrypt_job *job, const u8 *result)
{
	unsigned int offset = gpucrypt_job_result_offset(job);

	memcpy(worker_half(job) + offset, result + offset, job->transfer.length - offset);
}

static void compare(struct gpucrypt_job *job)
{
	const struct gpucrypt_service *service = gpucrypt_job_service(job);

	if (job->err) {
		gpucrypt_redo(job, GPUCRYPT_STAT_REPLAYED);
		return;
	}
	service->copy_out(job, cpu_half(job));
	gpucrypt_flush_copies();
	if (gpucrypt_job_results_agree(job, cpu_half(job), worker_half(job))) {
		this_cpu_inc(READ_ONCE(job->client->stats)->values[GPUCRYPT_STAT_VERIFIED]);
		gpucrypt_job_count_result(job);
		if (job->input_length)
			atomic_add_unless(&job->sampled_from->checks_passed, 1, INT_MAX);
	} else {
		gpucrypt_job_count(job, GPUCRYPT_STAT_REPLAYED);
		gpucrypt_quarantine_blame(job->sampled_from, GPUCRYPT_CHECK_SAMPLE, job);
	}
	release_buffer(job);
	gpucrypt_complete(job);
}

static void check(struct gpucrypt_job *job)
{
	struct scatterlist *buffer = &pool_list[job->sample], scratch[2], *result;

	/* Only a named service's list is made in @scratch, and its CPU function is synchronous. */
	result = scatterwalk_ffwd(scratch, buffer, gpucrypt_job_result_offset(job));
	gpucrypt_job_service(job)->run_on_cpu(job, buffer, result, compare);
}

/* Checks the kept result, and completes the job with the CPU's. */
void gpucrypt_verify_finish(struct gpucrypt_job *job)
{
	defer(job, check);
}

static void redo(struct gpucrypt_job *job)
{
	trace_gpucrypt_redo(job);
	gpucrypt_job_service(job)->run_on_cpu(job, job->src, job->dst, gpucrypt_complete);
}

/*
 * Has the CPU do a job that was accepted for a worker, and whose destination is untouched.
 * An example fails instead: it is there to test a worker. The job may be gone when this returns.
 */
void gpucrypt_redo(struct gpucrypt_job *job, enum gpucrypt_stat reason)
{
	if (job->probe) {
		job->err = -EAGAIN;
		complete(job->probe);
		return;
	}
	release_buffer(job);
	gpucrypt_job_count(job, reason);
	defer(job, redo);
}

int gpucrypt_complete_init(void)
{
	unsigned int i;

	pool = vzalloc(POOL_PAGES * PAGE_SIZE);
	pool_list = kvmalloc_array(POOL_PAGES, sizeof(*pool_list), GFP_KERNEL);
	if (!pool || !pool_list) {
		gpucrypt_complete_exit();
		return -ENOMEM;
	}
	sg_init_table(pool_list, POOL_PAGES);
	for (i = 0; i < POOL_PAGES; i++)
		sg_set_page(&pool_list[i], vmalloc_to_page(pool + i * PAGE_SIZE), PAGE_SIZE, 0);
	make_spares(NULL);
	return 0;
}

void gpucrypt_complete_exit(void)
{
	int i;

	cancel_work_sync(&spares_work);
	for (i = 0; i < SPARE_QUEUES; i++)
		if (spares[i])
			destroy_queue(spares[i]);
	kvfree(pool_list);
	vfree(pool);
}
