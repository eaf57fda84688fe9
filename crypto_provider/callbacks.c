// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Calls back the owner of an offloaded request.
 *
 * The crypto API's rule is that a callback runs with bottom halves off. But
 * dm-crypt's callback sleeps: it allocates for the Elephant diffuser, and on
 * older kernels it submits a write and waits until the disk has room. That disk
 * may be a file on another encrypted volume, whose callbacks must then still run.
 *
 * So each transform with such a caller gets a work queue of its own, with a
 * rescuer thread. Nothing can be allocated in the request path, so a few spare
 * queues are kept ready, and a request that finds none stays on the CPU.
 */
#include <linux/slab.h>

#include "callbacks.h"
#include "compat.h"
#include "main.h"
#include "stats.h"

#define SPARE_QUEUES	4
#define MAX_QUEUES	1024

/*
 * Finished requests, and the work item that calls them back. A work item inside
 * a request would not do. The callback frees it before it sleeps, and if another
 * volume reused that address, the kernel would run its work after the sleeper's.
 */
struct finished_list {
	struct llist_head requests;
	struct work_struct work;
};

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
static DEFINE_SPINLOCK(claim_lock);	/* held while a spare goes to a transform */
static DECLARE_WORK(spares_work, make_spares);
static atomic_t queue_count;

static void call_back(struct gpucrypt_request *r)
{
	skcipher_request_complete(r->outer, r->err);
}

static void call_back_list(struct work_struct *work)
{
	struct finished_list *list = container_of(work, struct finished_list, work);
	struct llist_node *first = llist_reverse_order(llist_del_all(&list->requests));
	struct gpucrypt_request *r, *next;

	gpucrypt_stat_inc(GPUCRYPT_STAT_CALLBACK_BATCHES);
	llist_for_each_entry_safe(r, next, first, finished) {
		call_back(r);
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
	/* The last callback can run while gpucrypt_callbacks_complete() still uses the queue. */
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
		/* The queue's fields before its address. Pairs with the xchg() in claim(). */
		smp_store_release(&spares[i], make_queue());
	}
}

static bool claim(struct gpucrypt_tfm *tfm)
{
	int i;

	spin_lock_bh(&claim_lock);
	for (i = 0; i < SPARE_QUEUES && !tfm->callbacks; i++) {
		/* The xchg() orders the queue's fields before its address, for READ_ONCE(). */
		if (READ_ONCE(spares[i]))
			WRITE_ONCE(tfm->callbacks, xchg(&spares[i], NULL));
	}
	spin_unlock_bh(&claim_lock);
	queue_work(gpucrypt_chore_wq, &spares_work);
	return READ_ONCE(tfm->callbacks);
}

/*
 * Call it in the submitter's context, before offloading. Returns false if the
 * request's callback has nowhere to run yet.
 *
 * Callers that wait for their request (eCryptfs, AF_ALG) set MAY_SLEEP or use
 * crypto_req_done(), and need no queue. Nor does a request made in softirq.
 */
bool gpucrypt_callbacks_prepare(struct gpucrypt_request *r)
{
	struct gpucrypt_tfm *tfm = gpucrypt_request_tfm(r);

	r->callback_may_sleep = !in_interrupt() && r->outer->base.complete != crypto_req_done &&
				!(r->outer->base.flags & CRYPTO_TFM_REQ_MAY_SLEEP);
	return !r->callback_may_sleep || READ_ONCE(tfm->callbacks) || claim(tfm);
}

/*
 * Never sleeps. The request may be gone when this returns. Requests that are
 * completed with bottom halves off throughout share one run of the work item.
 */
void gpucrypt_callbacks_complete(struct gpucrypt_request *r)
{
	local_bh_disable();
	if (r->callback_may_sleep) {
		struct gpucrypt_callback_queue *queue = gpucrypt_request_tfm(r)->callbacks;
		struct finished_list *list;

		list = &this_cpu_ptr(queue->cpus)->lists[gpucrypt_request_decrypts(r)];
		if (llist_add(&r->finished, &list->requests))
			queue_work(queue->wq, &list->work);
	} else {
		call_back(r);
	}
	local_bh_enable();
}

/* For a transform that is being freed, perhaps by a callback on its own queue. */
void gpucrypt_callbacks_release(struct gpucrypt_tfm *tfm)
{
	if (tfm->callbacks)
		queue_work(gpucrypt_chore_wq, &tfm->callbacks->destroy);
}

void gpucrypt_callbacks_init(void)
{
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
