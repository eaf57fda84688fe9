// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A GPU cannot interrupt us, and nothing marks a bio's last sector. So a work item, the poller,
 * pumps each queue that has jobs. It runs on the submitter's CPU, whose cache has them.
 *
 * The best moment is when the submitter has finished. So each CPU has a lookout: a thread in the
 * idle scheduling class, which gets the CPU then, and loses it to any task that wants it. It spins
 * until the queue has work, and starts the poller. Nothing depends on it: a timer does so too.
 */
#include <linux/ktime.h>
#include <linux/sched/stat.h>
#include <linux/smpboot.h>
#include <uapi/linux/sched/types.h>

#include "compat.h"
#include "queue/queue.h"

#define SCAN_INTERVAL		(HZ / 50)
/* The timer's interval doubles up to this, which is also what it is while it is only a backstop. */
#define LONGEST_INTERVAL_NS	1000000U
/*
 * A submitter with more than one of dm-crypt's bios in flight may go on for long. It then lets the
 * poller in after every few jobs. Freeing them in larger bursts overflows the slab's CPU caches.
 */
#define STREAMING_BYTES		(144 * 1024)
#define MOST_UNPOLLED_JOBS	16

struct lookout {
	bool called;
	/* Numbers, unlike a pointer, can outlast their attachment. */
	unsigned int worker;
	unsigned int ring;
};

static DEFINE_PER_CPU(struct lookout, lookouts);
static DEFINE_PER_CPU(struct task_struct *, lookout_threads);

static bool has_jobs(const struct gpucrypt_queue *queue)
{
	return !gpucrypt_attachment_ended(queue->attachment) &&
	       (!llist_empty(&queue->inbox) || READ_ONCE(queue->waiting_bytes) ||
		READ_ONCE(queue->producer.ring.reserved_bytes));
}

static void arm(struct gpucrypt_queue *queue, u32 interval_ns)
{
	WRITE_ONCE(queue->interval_ns, interval_ns);
	hrtimer_start(&queue->timer, ns_to_ktime(interval_ns), HRTIMER_MODE_REL_PINNED_HARD);
}

static void note_waiting(struct gpucrypt_queue *queue)
{
	if (!READ_ONCE(queue->waiting_since_ns))
		WRITE_ONCE(queue->waiting_since_ns, ktime_get_ns());
}

/* If the task has moved meanwhile, the timer serves. */
static void call_lookout(const struct gpucrypt_queue *queue)
{
	unsigned int cpu = raw_smp_processor_id();
	struct lookout *lookout = per_cpu_ptr(&lookouts, cpu);

	WRITE_ONCE(lookout->worker, queue->attachment->index);
	WRITE_ONCE(lookout->ring, queue - queue->attachment->queues);
	if (!READ_ONCE(lookout->called)) {
		WRITE_ONCE(lookout->called, true);
		wake_up_process(per_cpu(lookout_threads, cpu));
	}
}

/* Under RCU. Returns whether to look again. */
static bool look(const struct lookout *lookout, u64 deadline)
{
	struct gpucrypt_attachment *attachment = gpucrypt_workers_peek(READ_ONCE(lookout->worker));
	unsigned int ring = READ_ONCE(lookout->ring);
	struct gpucrypt_queue *queue;

	if (!attachment || ring >= attachment->arena.geometry.ring_count)
		return false;
	queue = &attachment->queues[ring];
	if (!has_jobs(queue))
		return false;
	if (!llist_empty(&queue->inbox) || gpucrypt_ring_batch_ready(&queue->producer.ring)) {
		queue_work(gpucrypt_local_wq, &queue->poller);
		return false;
	}
	note_waiting(queue);
	if (!gpucrypt_ring_is_deep(&queue->producer.ring) && ktime_get_ns() < deadline)
		return true;
	arm(queue, GPUCRYPT_POLL_NS);
	return false;
}

static void keep_lookout(unsigned int cpu)
{
	struct lookout *lookout = per_cpu_ptr(&lookouts, cpu);
	u64 deadline = ktime_get_ns() + GPUCRYPT_SPIN_NS;
	bool again;

	WRITE_ONCE(lookout->called, false);
	do {
		/* On a busy CPU it could be preempted for long, and hold up a grace period. */
		preempt_disable();
		rcu_read_lock();
		again = look(lookout, deadline);
		rcu_read_unlock();
		preempt_enable();
		/* cond_resched() would not do: it ignores lazy preemption, and tasks that wait. */
		if (again && (!single_task_running() || need_resched()))
			schedule();
		cpu_relax();
	} while (again);
}

static int is_called(unsigned int cpu)
{
	return READ_ONCE(per_cpu_ptr(&lookouts, cpu)->called);
}

static void become_idle(unsigned int cpu)
{
	const struct sched_attr idle = { .sched_policy = SCHED_IDLE };

	sched_setattr_nocheck(current, &idle);
}

static struct smp_hotplug_thread lookout_plan = {
	.store = &lookout_threads,
	.setup = become_idle,
	.thread_should_run = is_called,
	.thread_fn = keep_lookout,
	.thread_comm = "gpucrypt/%u",
};

int gpucrypt_pollers_init(void)
{
	return smpboot_register_percpu_thread(&lookout_plan);
}

void gpucrypt_pollers_exit(void)
{
	smpboot_unregister_percpu_thread(&lookout_plan);
}

/* If it was we who were held up, the results are waiting. A ring holds no more than its depth. */
static void check_timeouts(struct gpucrypt_queue *queue)
{
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	u32 first = READ_ONCE(ring->head);

	if (time_in_range_open(jiffies, queue->next_scan - SCAN_INTERVAL, queue->next_scan))
		return;
	queue->next_scan = jiffies + SCAN_INTERVAL;
	if (!gpucrypt_queue_is_overdue(queue))
		return;
	while (READ_ONCE(ring->head) - first < ring->depth &&
	       !gpucrypt_attachment_ended(queue->attachment) && gpucrypt_ring_ready(ring)) {
		gpucrypt_queue_pump(queue);
		cond_resched();
	}
	if (gpucrypt_queue_is_overdue(queue))
		gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_TIMEOUT);
}

/*
 * Call it after adding or moving jobs, and a full barrier. The timer stops when it sees none, which
 * it also does while they are on their way from the inbox. Returns whether it had stopped.
 */
static bool keep_ticking(struct gpucrypt_queue *queue)
{
	if (hrtimer_is_queued(&queue->timer))
		return false;
	arm(queue, LONGEST_INTERVAL_NS);
	return true;
}

/* Returns whether to pump again at once. */
static bool poll_once(struct gpucrypt_queue *queue)
{
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	bool moved = gpucrypt_queue_pump(queue);

	if (!has_jobs(queue))
		return false;
	/* The jobs before the timer. Pairs with tick(). */
	smp_mb();
	keep_ticking(queue);
	/* A submitter that we have interrupted goes first, unless results are piling up. */
	if (moved && gpucrypt_ring_batch_ready(ring) &&
	    (gpucrypt_ring_is_deep(ring) || single_task_running()))
		return true;
	if (moved)
		call_lookout(queue);
	else
		note_waiting(queue);
	return false;
}

/* Each pass is a run of the work item, so that its callbacks come before the next. */
static void poll(struct work_struct *work)
{
	struct gpucrypt_queue *queue = container_of(work, struct gpucrypt_queue, poller);

	WRITE_ONCE(queue->polled_at, jiffies);
	if (poll_once(queue))
		queue_work(gpucrypt_local_wq, work);
	check_timeouts(queue);
}

/* The same on any CPU, for a poller that gets no time on its own. */
static void stand_in(struct work_struct *work)
{
	struct gpucrypt_queue *queue = container_of(work, struct gpucrypt_queue, stand_in);

	if (poll_once(queue))
		queue_work(gpucrypt_poll_wq, work);
	check_timeouts(queue);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct gpucrypt_queue *queue = container_of(timer, struct gpucrypt_queue, timer);

	/* The timer before the jobs. Pairs with the callers of keep_ticking(). */
	smp_mb();
	if (!has_jobs(queue)) {
		WRITE_ONCE(queue->streaming, false);
		return HRTIMER_NORESTART;
	}
	if (time_after(jiffies, READ_ONCE(queue->polled_at) + msecs_to_jiffies(GPUCRYPT_TAKEOVER_MS)))
		queue_work(gpucrypt_poll_wq, &queue->stand_in);
	queue_work(gpucrypt_local_wq, &queue->poller);
	arm(queue, min(2 * READ_ONCE(queue->interval_ns), LONGEST_INTERVAL_NS));
	return HRTIMER_NORESTART;
}

/* Under RCU, after adding a job to an empty inbox or sending a run. Both end in a full barrier. */
void gpucrypt_poller_start(struct gpucrypt_queue *queue)
{
	if (keep_ticking(queue))
		WRITE_ONCE(queue->polled_at, jiffies);
	if (READ_ONCE(queue->producer.ring.reserved_bytes) >= STREAMING_BYTES)
		WRITE_ONCE(queue->streaming, true);
	if (gpucrypt_task_is_realtime()) {
		WRITE_ONCE(queue->polled_at, jiffies - HZ);
		queue_work(gpucrypt_poll_wq, &queue->stand_in);
	} else if (READ_ONCE(queue->streaming) &&
		   READ_ONCE(queue->unpolled_jobs) >= MOST_UNPOLLED_JOBS &&
		   gpucrypt_ring_batch_ready(&queue->producer.ring)) {
		queue_work(gpucrypt_local_wq, &queue->poller);
	}
	call_lookout(queue);
}

void gpucrypt_poller_init(struct gpucrypt_queue *queue)
{
	INIT_WORK(&queue->poller, poll);
	INIT_WORK(&queue->stand_in, stand_in);
	gpucrypt_hrtimer_setup(&queue->timer, tick, HRTIMER_MODE_REL_PINNED_HARD);
	queue->next_scan = jiffies;
}

/* A grace period after the attachment's end, and before its arena is unmapped. */
void gpucrypt_poller_stop(struct gpucrypt_queue *queue)
{
	/* A pass that began before the end may still start the timer, but that queues no other. */
	cancel_work_sync(&queue->poller);
	cancel_work_sync(&queue->stand_in);
	hrtimer_cancel(&queue->timer);
}
