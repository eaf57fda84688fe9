// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Takes jobs through a ring: a submitter leaves one in the inbox, the pump sends it and
 * later collects its result, and a poller keeps the pump going.
 */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/random.h>
#include <linux/sched/stat.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>

#include "queue/queue.h"

#define VERY_LATE		(HZ / 100)
#define CHECKS_FOR_TRUST	64
#define SCAN_INTERVAL		(HZ / 50)
/* A submitter that has collected results so lately is expected to go on. */
#define RECENT_COLLECTION_NS	200000
#define LONGEST_BACK_OFF_US	2000U
/* The least time between passes on a deep queue, so that each has a fair batch. */
#define PASS_INTERVAL_NS	25000
/* Longer batches free dm-crypt's requests in bursts, which overflow the slab's per-CPU caches. */
#define BATCH_JOBS		16U
#define BATCH_BYTES		SZ_64K
#define MOST_QUEUES_PER_CPU	4U
/* So that the ring is never locked for long. */
#define SCRUB_PAGES_AT_ONCE	32U

/* With more jobs than one bio of 64 KiB has, throughput counts for more than latency. */
static bool is_deep(const struct gpucrypt_queue *queue)
{
	return READ_ONCE(queue->accepted) > 16;
}

/* With one CPU a spinlock is no lock, and trying it always succeeds. So softirqs must wait. */
static inline void lock_ring(struct gpucrypt_queue *queue)
{
	if (!IS_ENABLED(CONFIG_SMP))
		local_bh_disable();
	spin_lock(&queue->ring_lock);
}

static inline bool try_ring(struct gpucrypt_queue *queue)
{
	if (IS_ENABLED(CONFIG_SMP))
		return spin_trylock(&queue->ring_lock);
	lock_ring(queue);
	return true;
}

static inline void unlock_ring(struct gpucrypt_queue *queue)
{
	spin_unlock(&queue->ring_lock);
	if (!IS_ENABLED(CONFIG_SMP))
		local_bh_enable();
}

/* One pass of the pump. Its jobs have left the queue, and are passed on once that is unlocked. */
struct pass {
	struct gpucrypt_queue *queue;
	struct gpucrypt_transfers finished;
	struct gpucrypt_transfers sampled;
	/* What has yet to be taken off the queue's counts. */
	u32 jobs;
	u32 sectors;
};

static void count_departure(struct pass *pass, const struct gpucrypt_job *job)
{
	pass->jobs++;
	pass->sectors += gpucrypt_sectors_for(job->transfer.length);
}

static bool refuse(struct pass *pass, struct gpucrypt_job *job, enum gpucrypt_stat reason)
{
	count_departure(pass, job);
	gpucrypt_redo(job, reason);
	return false;
}

/*
 * A named service has no probe, since its worker may come before its CPU function.
 * Instead all its results are checked until enough have passed.
 */
static bool must_prove(const struct gpucrypt_queue *queue, const struct gpucrypt_job *job)
{
	return job->input_length && atomic_read(&queue->attachment->checks_passed) < CHECKS_FOR_TRUST;
}

/* A sample that finds no buffer goes to the CPU, and the next job is sampled instead. */
static bool sample_if_due(struct gpucrypt_queue *queue, struct gpucrypt_job *job)
{
	/* Knuth's linear congruential generator. The choice need not be secret, only irregular. */
	u64 dice = queue->sample_dice * 6364136223846793005ULL + 1442695040888963407ULL;
	unsigned int every = READ_ONCE(gpucrypt_params.verify_every);
	bool due = every && !job->probe && !reciprocal_scale(dice >> 32, every);

	if ((due || must_prove(queue, job)) && !gpucrypt_verify_reserve(job, queue->attachment))
		return false;
	queue->sample_dice = dice;
	return true;
}

static bool describe(void *owner, struct gpucrypt_transfer *transfer,
		     struct gpucrypt_order *order)
{
	struct gpucrypt_descriptor *descriptor = &order->descriptor;
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);
	struct gpucrypt_key *key = &job->client->key;
	struct pass *pass = owner;
	struct gpucrypt_queue *queue = pass->queue;
	struct gpucrypt_attachment *attachment = queue->attachment;

	/* The setting may have changed since the job was accepted. See withdraw_key(). */
	if (READ_ONCE(job->client->offload) == GPUCRYPT_OFFLOAD_NEVER)
		return refuse(pass, job, GPUCRYPT_CPU_VOLUME_NEVER);
	if (!sample_if_due(queue, job))
		return refuse(pass, job, GPUCRYPT_CPU_NO_CHECK_BUFFER);
	if (key->id) {
		int slot = gpucrypt_keys_get(&attachment->keys, queue->holds, key,
					     &key->slots[attachment->index]);

		if (slot < 0)
			return refuse(pass, job, GPUCRYPT_CPU_NO_KEY_SLOT);
		job->key_slot = slot;
		descriptor->key_slot = slot;
		descriptor->key_bytes = key->length;
		descriptor->key_generation = queue->holds[slot].generation;
		order->key_sum = key->sum;
	}
	descriptor->op = job->input_length ? GPUCRYPT_OP_SERVICE : job->op;
	descriptor->length = job->input_length;
	memcpy(descriptor->iv, job->parameters, sizeof(descriptor->iv));
	job->sent_at = jiffies;
	trace_gpucrypt_send(job);
	return true;
}

static void prefetch_input(struct gpucrypt_transfer *transfer)
{
	const struct gpucrypt_job *job = gpucrypt_job_of(transfer);

	if (gpucrypt_list_is_flat(job->src, job->transfer.length))
		gpucrypt_prefetch(sg_virt(job->src), job->transfer.length);
}

static const u8 *input(void *owner, struct gpucrypt_transfer *transfer, u8 *scratch)
{
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);

	return gpucrypt_verify_sampled(job) ? gpucrypt_verify_input(job) :
					      gpucrypt_job_service(job)->input(job, scratch);
}

static void copy_out(void *owner, struct gpucrypt_transfer *transfer, const u8 *result)
{
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);

	if (gpucrypt_verify_sampled(job))
		gpucrypt_verify_keep_result(job, result);
	else
		gpucrypt_job_service(job)->copy_out(job, result);
}

static const struct gpucrypt_hooks hooks = {
	.describe = describe,
	.fetch_ahead = prefetch_input,
	.input = input,
	.copy_out = copy_out,
	.now_ns = ktime_get_ns,
};

/* The results' pages and keys are free before any callback can go on to erase them. */
static void collect(struct pass *pass)
{
	struct gpucrypt_queue *queue = pass->queue;
	u32 finished = 0, gainful = 0;
	struct gpucrypt_transfers results = {};
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;
	int outcome;

	if (gpucrypt_attachment_ended(queue->attachment))
		return;
	outcome = gpucrypt_producer_collect(&queue->producer, &hooks, pass, &results);
	/* Both end the attachment, and its teardown redoes the jobs that are still in the ring. */
	if (outcome == GPUCRYPT_RING_WRONG)
		gpucrypt_quarantine_blame(queue->attachment, queue->producer.failed_check,
					  gpucrypt_job_of(queue->producer.failed));
	else if (outcome == GPUCRYPT_RING_FAULT)
		gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_BAD_COMPLETION);
	if (!results.first)
		return;
	gpucrypt_flush_copies();
	if (time_after(jiffies, gpucrypt_job_of(results.first)->sent_at + VERY_LATE))
		WRITE_ONCE(queue->attachment->late_at, jiffies);

	gpucrypt_for_each_job(job, following, &results) {
		struct gpucrypt_transfer *transfer = &job->transfer;
		bool sampled = gpucrypt_verify_sampled(job);

		trace_gpucrypt_collect(job);
		if (job->client->key.id)
			gpucrypt_keys_put(&queue->attachment->keys, queue->holds, job->key_slot);
		count_departure(pass, job);
		finished += !job->probe;
		gainful += job->gainful ||
			   (transfer->flow && gpucrypt_flow_gains(transfer->flow, transfer->length));
		if (!sampled && !job->probe)
			gpucrypt_job_count_result(job);
		gpucrypt_transfers_add(sampled ? &pass->sampled : &pass->finished, transfer);
	}
	WRITE_ONCE(queue->finished, queue->finished + finished);
	WRITE_ONCE(queue->gainful, queue->gainful + gainful);
}

/* Gives back the room of the jobs that have left, and takes the new ones. */
static void visit_inbox(struct pass *pass)
{
	struct gpucrypt_queue *queue = pass->queue;

	lockdep_assert_held(&queue->ring_lock);
	spin_lock_bh(&queue->inbox_lock);
	WRITE_ONCE(queue->accepted, queue->accepted - pass->jobs);
	queue->accepted_sectors -= pass->sectors;
	gpucrypt_transfers_join(&queue->producer.waiting, queue->inbox);
	queue->inbox.first = NULL;
	WRITE_ONCE(queue->inbox_jobs, 0);
	queue->inbox_bytes = 0;
	spin_unlock_bh(&queue->inbox_lock);
	pass->jobs = 0;
	pass->sectors = 0;
}

static void send(struct pass *pass)
{
	struct gpucrypt_queue *queue = pass->queue;

	/* collect() may just have ended it. No key or data may follow a bad completion. */
	if (gpucrypt_attachment_ended(queue->attachment))
		return;
	visit_inbox(pass);
	if (gpucrypt_producer_send(&queue->producer, &hooks, pass))
		gpucrypt_attachment_kick(queue->attachment);
	if (pass->jobs)
		visit_inbox(pass);
}

static void pass_on(struct pass *pass, bool in_submitter)
{
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;

	gpucrypt_for_each_job(job, following, &pass->sampled)
		gpucrypt_verify_finish(job);
	gpucrypt_complete_all(&pass->finished, in_submitter);
}

/*
 * Until its jobs are passed on, no other CPU can reach them. So a pass must not be preempted.
 * That cannot be had under PREEMPT_RT, where its locks sleep.
 */
static void begin_pass(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		preempt_disable();
}

static void end_pass(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		preempt_enable();
}

/* For the pollers. */
static void pump(struct gpucrypt_queue *queue)
{
	struct pass pass = { .queue = queue };

	begin_pass();
	lock_ring(queue);
	collect(&pass);
	send(&pass);
	unlock_ring(queue);
	pass_on(&pass, false);
	end_pass();
}

/* For a submitter, whose cache has the data. It runs no callback, and waits for nobody. */
static void pump_if_free(struct gpucrypt_queue *queue, bool collecting)
{
	struct pass pass = { .queue = queue };

	begin_pass();
	if (try_ring(queue)) {
		if (collecting) {
			collect(&pass);
			WRITE_ONCE(queue->submitter_collected_ns, ktime_get_ns());
		}
		send(&pass);
		unlock_ring(queue);
		pass_on(&pass, true);
	}
	end_pass();
}

/*
 * A GPU cannot interrupt us, so a work item pumps each queue for as long as it
 * has jobs. That also bounds the wait of a job that no later one joins in a batch.
 */

static bool any_overdue(struct gpucrypt_queue *queue)
{
	unsigned long now = jiffies, timeout = gpucrypt_timeout();
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	bool overdue = false;
	unsigned int tag;

	if (time_in_range_open(now, queue->next_scan - SCAN_INTERVAL, queue->next_scan))
		return false;
	queue->next_scan = now + SCAN_INTERVAL;
	lock_ring(queue);
	for (tag = 0; tag < ring->depth && !overdue; tag++) {
		struct gpucrypt_transfer *transfer = ring->slots[tag].transfer;

		overdue = transfer && time_after(now, gpucrypt_job_of(transfer)->sent_at + timeout);
	}
	unlock_ring(queue);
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
		pump(queue);
		cond_resched();
	}
	queue->next_scan = jiffies;
	if (any_overdue(queue))
		gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_TIMEOUT);
}

static void set_poller_has_cpu(struct gpucrypt_queue *queue, bool poller_has_cpu)
{
	if (READ_ONCE(queue->poller_has_cpu) != poller_has_cpu)
		WRITE_ONCE(queue->poller_has_cpu, poller_has_cpu);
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
	set_poller_has_cpu(queue, false);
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

static bool submitter_is_collecting(const struct gpucrypt_queue *queue)
{
	return ktime_get_ns() - READ_ONCE(queue->submitter_collected_ns) < RECENT_COLLECTION_NS;
}

/* Naps grow while the help lasts, and shrink when one has left results waiting. */
static void back_off(struct gpucrypt_queue *queue)
{
	queue->back_off_us = min(queue->back_off_us * 3 / 2 + GPUCRYPT_MIN_NAP_US,
				 LONGEST_BACK_OFF_US);
	nap(queue, queue->back_off_us);
	if (!submitter_is_collecting(queue))
		queue->back_off_us /= 3;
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
	u64 next_pass;
	u32 progress;

	if (!alone && submitter_is_collecting(queue)) {
		back_off(queue);
		return;
	}
	set_poller_has_cpu(queue, alone);
	next_pass = alone && is_deep(queue) ? ktime_get_ns() + PASS_INTERVAL_NS : 0;
	if (has_work(queue) || READ_ONCE(queue->producer.waiting.first))
		pump(queue);

	progress = READ_ONCE(ring->head) + READ_ONCE(ring->tail);
	if (progress == queue->progress_seen) {
		wait_for_work(queue);
		return;
	}
	queue->progress_seen = progress;
	queue->nap_state = 0;
	while (next_pass && is_deep(queue) && !need_resched() &&
	       ktime_get_ns() < next_pass)
		cpu_relax();
}

static void poll_anywhere_now(struct gpucrypt_queue *queue)
{
	queue_work(gpucrypt_poll_wq, &queue->poller.work);
}

static void poll_anywhere(struct work_struct *work)
{
	struct gpucrypt_queue *queue = container_of(work, struct gpucrypt_queue, poller.work);
	unsigned long started = jiffies;

	while (!gpucrypt_attachment_ended(queue->attachment) && !retire_if_idle(queue)) {
		/* With no memory for more threads, the queues must share the rescuer. */
		if (time_after(jiffies, started)) {
			poll_anywhere_now(queue);
			break;
		}
		poll_once(queue);
		check_timeouts(queue);
		if (need_resched())
			set_poller_has_cpu(queue, false);
		cond_resched();
	}
	set_poller_has_cpu(queue, false);
}

/*
 * A submitter that sleeps until its few jobs are done leaves its CPU idle, with their data in
 * its cache. Polling there spares two wake-ups across CPUs. It must be brief, since callbacks
 * wait behind it, and it must not keep a submitter that it has interrupted from sending more.
 * Nothing depends on it: the other poller starts after a while in any case.
 */
static void poll_nearby(struct work_struct *work)
{
	struct gpucrypt_queue *queue = container_of(work, struct gpucrypt_queue, nearby_poller);
	struct task_struct *waiter = queue->waiter;
	u64 deadline = task_is_running(waiter) ? 0 : ktime_get_ns() + 2 * GPUCRYPT_SPIN_NS;

	while (READ_ONCE(queue->accepted) && !is_deep(queue) && !need_resched() &&
	       !gpucrypt_attachment_ended(queue->attachment) && ktime_get_ns() < deadline) {
		if (has_work(queue))
			pump(queue);
		cpu_relax();
	}
	spin_lock_bh(&queue->inbox_lock);
	queue->waiter = NULL;
	queue->polled = queue->accepted && !gpucrypt_attachment_ended(queue->attachment);
	if (queue->polled)
		poll_anywhere_now(queue);
	spin_unlock_bh(&queue->inbox_lock);
	put_task_struct(waiter);
}

/* Call it after accepting a job, unless the queue was being polled then. */
static void start_poller(struct gpucrypt_queue *queue)
{
	bool nearby = !in_interrupt() && !gpucrypt_task_is_realtime();

	spin_lock_bh(&queue->inbox_lock);
	if (!queue->polled && !gpucrypt_attachment_ended(queue->attachment)) {
		queue->polled = true;
		if (nearby && !queue->waiter) {
			queue->waiter = get_task_struct(current);
			queue_work(gpucrypt_local_wq, &queue->nearby_poller);
			gpucrypt_takeover_arm(&queue->poller);
		} else {
			poll_anywhere_now(queue);
		}
	}
	spin_unlock_bh(&queue->inbox_lock);
}

static enum gpucrypt_stat accept(struct gpucrypt_queue *queue, struct gpucrypt_job *job)
{
	u32 sectors = queue->accepted_sectors + gpucrypt_sectors_for(job->transfer.length);
	u32 depth = queue->attachment->arena.geometry.ring_depth;

	lockdep_assert_held(&queue->inbox_lock);
	if (gpucrypt_attachment_ended(queue->attachment))
		return GPUCRYPT_CPU_NO_WORKER;
	if (queue->accepted == depth || sectors > depth * GPUCRYPT_SECTORS_PER_PAGE)
		return GPUCRYPT_CPU_RING_FULL;
	WRITE_ONCE(queue->accepted, queue->accepted + 1);
	queue->accepted_sectors = sectors;
	WRITE_ONCE(queue->inbox_jobs, queue->inbox_jobs + 1);
	queue->inbox_bytes += job->transfer.length;
	gpucrypt_transfers_add(&queue->inbox, &job->transfer);
	trace_gpucrypt_submit(job);
	return GPUCRYPT_STAT_OFFLOADED;
}

/*
 * Nothing marks a bio's last sector, so no job may wait for the next. The submitter
 * pumps a batch when it is full, and the poller pumps whatever is left. In a shallow
 * queue a batch is a quarter of what is ahead of it, so a lone job goes at once.
 */
static bool batch_is_full(const struct gpucrypt_queue *queue)
{
	lockdep_assert_held(&queue->inbox_lock);
	if (!is_deep(queue))
		return queue->inbox_jobs >= (queue->accepted - queue->inbox_jobs) / 4;
	return !READ_ONCE(queue->poller_has_cpu) &&
	       (queue->inbox_jobs >= BATCH_JOBS || queue->inbox_bytes >= BATCH_BYTES);
}

static void note_spill(struct gpucrypt_queue *queue, struct gpucrypt_transfer *transfer)
{
	if (transfer->flow && try_ring(queue)) {
		gpucrypt_flow_spilled(transfer->flow, transfer->length);
		unlock_ring(queue);
	}
}

/*
 * Returns GPUCRYPT_STAT_OFFLOADED, and then the job may be gone already, or
 * the reason to use the CPU. The job must fit the ring.
 */
enum gpucrypt_stat gpucrypt_queue_submit(struct gpucrypt_queue *queue, struct gpucrypt_job *job)
{
	enum gpucrypt_stat outcome;
	bool full, polled, deep;

	spin_lock_bh(&queue->inbox_lock);
	outcome = accept(queue, job);
	full = batch_is_full(queue);
	polled = queue->polled;
	deep = is_deep(queue);
	spin_unlock_bh(&queue->inbox_lock);
	if (outcome != GPUCRYPT_STAT_OFFLOADED) {
		note_spill(queue, &job->transfer);
		return outcome;
	}
	if (full)
		pump_if_free(queue, deep && !gpucrypt_task_is_realtime());
	if (!polled)
		start_poller(queue);
	return outcome;
}

/* Accepts as many as there is room for, so that the engine sees them together. Returns how many. */
unsigned int gpucrypt_queue_submit_batch(struct gpucrypt_queue *queue, struct gpucrypt_job **jobs,
					 unsigned int count)
{
	unsigned int taken = 0;

	spin_lock_bh(&queue->inbox_lock);
	while (taken < count && accept(queue, jobs[taken]) == GPUCRYPT_STAT_OFFLOADED)
		taken++;
	spin_unlock_bh(&queue->inbox_lock);
	if (taken)
		start_poller(queue);
	return taken;
}

static bool is_behind(const struct gpucrypt_queue *queue, unsigned int depth)
{
	return READ_ONCE(queue->accepted) > depth / 3;
}

/*
 * One ring has one multiprocessor and one poller, which is less than one submitter can
 * use. So when its own queue is behind, it borrows one that no CPU has used lately.
 */
struct gpucrypt_queue *gpucrypt_queue_spread(struct gpucrypt_queue *home)
{
	struct gpucrypt_attachment *attachment = home->attachment;
	const struct gpucrypt_geometry *geometry = &attachment->arena.geometry;
	unsigned int count = geometry->ring_count, i;
	unsigned long now = jiffies;

	if (READ_ONCE(home->home_at) != now)
		WRITE_ONCE(home->home_at, now);
	if (!is_behind(home, geometry->ring_depth))
		return home;
	for (i = 1; i < MOST_QUEUES_PER_CPU; i++) {
		unsigned int index = home - attachment->queues + i * count / MOST_QUEUES_PER_CPU;
		struct gpucrypt_queue *other = &attachment->queues[index < count ? index :
										  index - count];

		if (time_after(now, READ_ONCE(other->home_at) + 2) &&
		    !is_behind(other, geometry->ring_depth))
			return other;
	}
	return home;
}

void gpucrypt_queue_init(struct gpucrypt_attachment *attachment, unsigned int index)
{
	const struct gpucrypt_geometry *geometry = &attachment->arena.geometry;
	struct gpucrypt_queue *queue = &attachment->queues[index];

	queue->attachment = attachment;
	spin_lock_init(&queue->inbox_lock);
	spin_lock_init(&queue->ring_lock);
	gpucrypt_takeover_init(&queue->poller, poll_anywhere);
	INIT_WORK(&queue->nearby_poller, poll_nearby);
	queue->next_scan = jiffies;
	queue->home_at = jiffies - HZ;
	queue->sample_dice = get_random_u64();
	queue->holds = attachment->holds + index * geometry->key_slots;
	queue->producer.scratch = attachment->scratch +
				  index * gpucrypt_scratch_bytes(geometry->ring_depth);
	gpucrypt_ring_init(&queue->producer.ring, attachment->arena.base, geometry, index,
			   attachment->slots + index * geometry->ring_depth);
}

static void scrub_scratch(struct gpucrypt_queue *queue)
{
	lock_ring(queue);
	memzero_explicit(queue->producer.scratch, queue->producer.scratch_used);
	queue->producer.scratch_used = 0;
	unlock_ring(queue);
}

/* Clears what finished jobs left in the ring's pages, and on their way through. */
void gpucrypt_queue_scrub(struct gpucrypt_queue *queue)
{
	struct gpucrypt_ring *ring = &queue->producer.ring;
	unsigned int page = 0, end;

	scrub_scratch(queue);
	while (page < ring->depth) {
		end = min(page + SCRUB_PAGES_AT_ONCE, ring->depth);
		lock_ring(queue);
		for (; page < end && !gpucrypt_attachment_ended(queue->attachment); page++)
			gpucrypt_ring_scrub(ring, page);
		unlock_ring(queue);
		page = end;
		cond_resched();
	}
}

/* After the attachment's end: redoes the queue's jobs on the CPU. It waits for no one CPU. */
void gpucrypt_queue_redo_all(struct gpucrypt_queue *queue)
{
	struct gpucrypt_producer *producer = &queue->producer;
	struct pass pass = { .queue = queue };
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;
	unsigned int tag;

	/* Whoever takes either lock after this sees the end. */
	lock_ring(queue);
	visit_inbox(&pass);
	unlock_ring(queue);
	gpucrypt_takeover_cancel(&queue->poller);

	scrub_scratch(queue);
	for (tag = 0; tag < producer->ring.depth; tag++) {
		struct gpucrypt_slot *slot = &producer->ring.slots[tag];

		gpucrypt_slot_forget(slot);
		if (slot->transfer)
			gpucrypt_transfers_add(&producer->waiting, slot->transfer);
	}
	gpucrypt_for_each_job(job, following, &producer->waiting)
		gpucrypt_redo(job, GPUCRYPT_STAT_REPLAYED);
}

/* After that, and before the arena is unmapped, since the nearby poller reads it without a lock. */
void gpucrypt_queue_stop(struct gpucrypt_queue *queue)
{
	if (cancel_work_sync(&queue->nearby_poller))
		put_task_struct(queue->waiter);
}
