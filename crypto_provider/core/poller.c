// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A GPU cannot interrupt us, so a work item pumps each queue for as long as it
 * has jobs. That also bounds the wait of a job that no later one joins in a batch.
 */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/sched/stat.h>
#include <linux/sched/task.h>

#include "naps.h"
#include "params.h"
#include "poller.h"
#include "pump.h"
#include "workqueues.h"

#define SCAN_INTERVAL	(HZ / 50)
/* A submitter that has collected results so lately is expected to go on. */
#define RECENT_HELP_NS	200000
#define LONGEST_STAND_BACK_US	2000U
/* The least time between turns on a deep queue, so that each has a fair batch. */
#define TURN_NS		25000

static bool any_overdue(struct gpucrypt_queue *queue)
{
	unsigned long now = jiffies, timeout = gpucrypt_timeout();
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	bool overdue = false;
	unsigned int tag;

	if (time_in_range_open(now, queue->next_scan - SCAN_INTERVAL, queue->next_scan))
		return false;
	queue->next_scan = now + SCAN_INTERVAL;
	gpucrypt_queue_lock_ring(queue);
	for (tag = 0; tag < ring->depth && !overdue; tag++) {
		struct gpucrypt_transfer *transfer = ring->slots[tag].transfer;

		overdue = transfer && time_after(now, gpucrypt_job_of(transfer)->sent_at + timeout);
	}
	gpucrypt_queue_unlock_ring(queue);
	return overdue;
}

/* If it was we who were held up, the results are waiting. A ring holds no more than its depth. */
static void check_timeouts(struct gpucrypt_queue *queue)
{
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	u32 first;

	if (!any_overdue(queue))
		return;
	first = READ_ONCE(ring->head);
	while (READ_ONCE(ring->head) - first < ring->depth &&
	       !gpucrypt_attachment_ended(queue->attachment) && gpucrypt_ring_ready(ring)) {
		gpucrypt_pump(queue);
		cond_resched();
	}
	queue->next_scan = jiffies;
	if (any_overdue(queue))
		gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_TIMEOUT);
}

static void set_attended(struct gpucrypt_queue *queue, bool attended)
{
	if (READ_ONCE(queue->attended) != attended)
		WRITE_ONCE(queue->attended, attended);
}

static bool retire_if_idle(struct gpucrypt_queue *queue)
{
	bool idle;

	if (READ_ONCE(queue->accepted))
		return false;
	spin_lock_bh(&queue->inbox_lock);
	idle = !queue->accepted;
	queue->polled = !idle;
	spin_unlock_bh(&queue->inbox_lock);
	return idle;
}

static void nap(struct gpucrypt_queue *queue, u32 microseconds)
{
	set_attended(queue, false);
	usleep_range_state(microseconds, microseconds + microseconds / 2, TASK_IDLE);
}

static bool has_work(const struct gpucrypt_queue *queue)
{
	return gpucrypt_ring_ready(&queue->producer.ring) || READ_ONCE(queue->inbox_jobs);
}

static void wait_for_work(struct gpucrypt_queue *queue)
{
	u32 nap_us = gpucrypt_next_nap_us(&queue->producer.ring, &queue->nap_state);
	u64 deadline;

	if (nap_us) {
		nap(queue, nap_us);
		return;
	}
	deadline = ktime_get_ns() + GPUCRYPT_SPIN_NS;
	while (!has_work(queue) && READ_ONCE(queue->accepted) && !need_resched() &&
	       ktime_get_ns() < deadline)
		cpu_relax();
}

static bool is_helped(const struct gpucrypt_queue *queue)
{
	return ktime_get_ns() - READ_ONCE(queue->helped_ns) < RECENT_HELP_NS;
}

/* Naps grow while the help lasts, and shrink when one has left results waiting. */
static void stand_back(struct gpucrypt_queue *queue)
{
	queue->stand_back_us = min(queue->stand_back_us * 3 / 2 + GPUCRYPT_MIN_NAP_US,
				   LONGEST_STAND_BACK_US);
	nap(queue, queue->stand_back_us);
	if (!is_helped(queue))
		queue->stand_back_us /= 3;
}

/*
 * With a CPU to itself, the poller takes the copies off the submitter. Without
 * one it would only displace other work, and with a cold cache. So it stands
 * back for as long as submitters are collecting results themselves.
 */
static void poll_once(struct gpucrypt_queue *queue)
{
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	bool alone = single_task_running();
	u64 next_turn;
	u32 progress;

	if (!alone && is_helped(queue)) {
		stand_back(queue);
		return;
	}
	set_attended(queue, alone);
	next_turn = alone && gpucrypt_queue_is_deep(queue) ? ktime_get_ns() + TURN_NS : 0;
	if (has_work(queue) || READ_ONCE(queue->producer.waiting.first))
		gpucrypt_pump(queue);

	progress = READ_ONCE(ring->head) + READ_ONCE(ring->tail);
	if (progress == queue->progress_seen) {
		wait_for_work(queue);
		return;
	}
	queue->progress_seen = progress;
	queue->nap_state = 0;
	while (next_turn && gpucrypt_queue_is_deep(queue) && !need_resched() &&
	       ktime_get_ns() < next_turn)
		cpu_relax();
}

static void poll_anywhere(struct work_struct *work)
{
	struct gpucrypt_queue *queue = container_of(work, struct gpucrypt_queue, poller);
	unsigned long started = jiffies;

	while (!gpucrypt_attachment_ended(queue->attachment) && !retire_if_idle(queue)) {
		/* With no memory for more threads, the queues must take turns on the rescuer. */
		if (time_after(jiffies, started)) {
			queue_work(gpucrypt_reap_wq, work);
			break;
		}
		poll_once(queue);
		check_timeouts(queue);
		if (need_resched())
			set_attended(queue, false);
		cond_resched();
	}
	set_attended(queue, false);
}

/*
 * A submitter that sleeps until its few jobs are done leaves its CPU idle, with their data in
 * its cache. Polling there spares two wake-ups across CPUs. It must be brief, since callbacks
 * wait behind it, and it must not keep a submitter that it has interrupted from sending more.
 */
static void poll_nearby(struct work_struct *work)
{
	struct gpucrypt_queue *queue = container_of(work, struct gpucrypt_queue, nearby_poller);
	u64 deadline = task_is_running(queue->waiter) ? 0 : ktime_get_ns() + 2 * GPUCRYPT_SPIN_NS;

	put_task_struct(queue->waiter);
	while (READ_ONCE(queue->accepted) && !gpucrypt_queue_is_deep(queue) && !need_resched() &&
	       !gpucrypt_attachment_ended(queue->attachment) && ktime_get_ns() < deadline) {
		if (has_work(queue))
			gpucrypt_pump(queue);
		cpu_relax();
	}
	spin_lock_bh(&queue->inbox_lock);
	queue->polled = queue->accepted && !gpucrypt_attachment_ended(queue->attachment);
	if (queue->polled)
		queue_work(gpucrypt_reap_wq, &queue->poller);
	spin_unlock_bh(&queue->inbox_lock);
}

/* Call it after accepting a job, unless the queue was being polled then. */
void gpucrypt_poller_start(struct gpucrypt_queue *queue)
{
	bool nearby = !in_interrupt() && gpucrypt_cpu_is_shared();

	spin_lock_bh(&queue->inbox_lock);
	if (!queue->polled && !gpucrypt_attachment_ended(queue->attachment)) {
		queue->polled = true;
		if (nearby) {
			queue->waiter = get_task_struct(current);
			queue_work(gpucrypt_request_wq, &queue->nearby_poller);
		} else {
			queue_work(gpucrypt_reap_wq, &queue->poller);
		}
	}
	spin_unlock_bh(&queue->inbox_lock);
}

void gpucrypt_poller_init(struct gpucrypt_queue *queue)
{
	INIT_WORK(&queue->poller, poll_anywhere);
	INIT_WORK(&queue->nearby_poller, poll_nearby);
	queue->next_scan = jiffies;
}
