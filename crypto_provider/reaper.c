// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Collects a queue's results, and runs only while it has requests in flight. */
#include <linux/delay.h>
#include <linux/timekeeping.h>

#include "attachment.h"
#include "callbacks.h"
#include "main.h"
#include "pacing.h"
#include "params.h"
#include "reaper.h"
#include "verify.h"

#define SCAN_INTERVAL	(HZ / 50)

static void copy_out(struct gpucrypt_request *r, u8 *result)
{
	u64 start = r->copy_in_ns ? ktime_get_ns() : 0;

	if (gpucrypt_verify_sampled(r))
		gpucrypt_verify_keep_result(r, result);
	else
		gpucrypt_request_copy_out(r, result);
	if (start)
		gpucrypt_cost_sample(&r->flow->copies, r->outer->cryptlen,
				     r->copy_in_ns + ktime_get_ns() - start);
}

static unsigned int take_batch(struct gpucrypt_queue *queue, u16 *tags)
{
	unsigned int count = 0;
	int tag = 0;

	spin_lock_bh(&queue->lock);
	while (count < GPUCRYPT_REAP_BATCH && (tag = gpucrypt_ring_take(&queue->ring)) >= 0)
		tags[count++] = tag;
	spin_unlock_bh(&queue->lock);
	if (tag != GPUCRYPT_RING_FAULT)
		return count;
	/* Its other results are no more to be trusted than this one. */
	gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_BAD_COMPLETION);
	return 0;
}

static void reap_batch(struct gpucrypt_queue *queue)
{
	struct gpucrypt_request *requests[GPUCRYPT_REAP_BATCH];
	unsigned int count, i;
	u16 tags[GPUCRYPT_REAP_BATCH];
	u64 now;

	count = take_batch(queue, tags);
	for (i = 0; i < count; i++) {
		requests[i] = queue->requests[tags[i]];
		copy_out(requests[i], gpucrypt_ring_data(&queue->ring, tags[i]));
	}
	/* Non-temporal stores are weakly ordered: flush them before any caller is told. */
	wmb();

	/* Free pages and keys first: a callback may go on to erase them. */
	now = ktime_get_ns();
	spin_lock_bh(&queue->lock);
	for (i = 0; i < count; i++) {
		struct gpucrypt_request *r = requests[i];

		queue->requests[tags[i]] = NULL;
		gpucrypt_ring_release(&queue->ring, tags[i]);
		gpucrypt_keys_put(&queue->attachment->keys, r->key_slot);
		if (r->flow) {
			gpucrypt_flow_finished(r->flow, r->outer->cryptlen, now);
			if (gpucrypt_flow_gains(r->flow, r->outer->cryptlen))
				WRITE_ONCE(queue->gainful, queue->gainful + 1);
		}
		WRITE_ONCE(queue->finished, queue->finished + !r->probe);
	}
	queue->in_flight -= count;
	spin_unlock_bh(&queue->lock);

	/* So that a callback queue starts on the whole batch, and not on each request. */
	local_bh_disable();
	for (i = 0; i < count; i++) {
		if (gpucrypt_verify_sampled(requests[i])) {
			gpucrypt_verify_finish(requests[i]);
		} else {
			gpucrypt_request_count_offloaded(requests[i]);
			gpucrypt_callbacks_complete(requests[i]);
		}
	}
	local_bh_enable();
}

static bool any_overdue(struct gpucrypt_queue *queue)
{
	unsigned long now = jiffies, timeout = gpucrypt_timeout();
	bool overdue = false;
	unsigned int tag;

	if (time_in_range_open(now, queue->next_scan - SCAN_INTERVAL, queue->next_scan))
		return false;
	queue->next_scan = now + SCAN_INTERVAL;
	spin_lock_bh(&queue->lock);
	for (tag = 0; tag < queue->ring.depth && !overdue; tag++)
		overdue = queue->requests[tag] &&
			  time_after(now, queue->requests[tag]->sent_at + timeout);
	spin_unlock_bh(&queue->lock);
	return overdue;
}

/* If it was we who were held up, the results are waiting. A ring holds no more than its depth. */
static void check_timeouts(struct gpucrypt_queue *queue)
{
	unsigned int batches = DIV_ROUND_UP(queue->ring.depth, GPUCRYPT_REAP_BATCH);

	if (!any_overdue(queue))
		return;
	while (batches-- && !gpucrypt_attachment_ended(queue->attachment) &&
	       gpucrypt_ring_ready(&queue->ring)) {
		reap_batch(queue);
		cond_resched();
	}
	queue->next_scan = jiffies;
	if (any_overdue(queue))
		gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_TIMEOUT);
}

static bool retire_if_idle(struct gpucrypt_queue *queue)
{
	bool idle;

	spin_lock_bh(&queue->lock);
	idle = !queue->in_flight;
	queue->reaping = !idle;
	spin_unlock_bh(&queue->lock);
	return idle;
}

static void wait_for_results(struct gpucrypt_queue *queue)
{
	u32 nap_us = gpucrypt_next_nap_us(&queue->ring, &queue->nap_state);
	u64 deadline;

	if (nap_us) {
		usleep_range_state(nap_us, nap_us + nap_us / 2, TASK_IDLE);
		return;
	}
	deadline = ktime_get_ns() + GPUCRYPT_SPIN_NS;
	while (!gpucrypt_ring_ready(&queue->ring) && !need_resched() && ktime_get_ns() < deadline)
		cpu_relax();
}

void gpucrypt_reaper_work(struct work_struct *work)
{
	struct gpucrypt_queue *queue = container_of(work, struct gpucrypt_queue, reaper);
	unsigned long started = jiffies;

	while (!gpucrypt_attachment_ended(queue->attachment)) {
		if (gpucrypt_ring_ready(&queue->ring)) {
			reap_batch(queue);
			queue->nap_state = 0;
		} else {
			if (retire_if_idle(queue))
				return;
			wait_for_results(queue);
		}
		check_timeouts(queue);
		/* With no memory for more threads, the queues must take turns on the rescuer. */
		if (time_after(jiffies, started)) {
			queue_work(gpucrypt_reap_wq, work);
			return;
		}
		cond_resched();
	}
}
