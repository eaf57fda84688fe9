// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Takes jobs through a ring: a submitter leaves one in the inbox, and the pump sends
 * it and later collects its result.
 */
#include <linux/ktime.h>
#include <linux/random.h>

#include "queue/queue.h"

#define CHECKS_FOR_TRUST	64
/* So that the ring is never locked for long. */
#define SCRUB_PAGES_AT_ONCE	32U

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
	u32 results;
	u32 gainful;
};

static void redo_list(struct gpucrypt_transfer *first, enum gpucrypt_stat reason)
{
	const struct gpucrypt_transfers list = { .first = first };
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;

	gpucrypt_for_each_job(job, following, &list)
		gpucrypt_redo(job, reason);
}

static bool refuse(struct gpucrypt_transfer *first, enum gpucrypt_stat reason)
{
	redo_list(first, reason);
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

/* A sample that finds no buffer sends its run to the CPU, and the next job is sampled instead. */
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

static u32 room_for(const struct gpucrypt_transfer *transfer)
{
	return max(transfer->length, GPUCRYPT_SECTOR);
}

static bool describe(void *owner, struct gpucrypt_transfer *first, struct gpucrypt_order *order)
{
	struct gpucrypt_descriptor *descriptor = &order->descriptor;
	struct gpucrypt_job *job = gpucrypt_job_of(first);
	struct gpucrypt_key *key = &job->client->key;
	struct pass *pass = owner;
	struct gpucrypt_queue *queue = pass->queue;
	struct gpucrypt_attachment *attachment = queue->attachment;
	bool secret = key->id && !job->probe;
	enum gpucrypt_stat verdict = secret ? gpucrypt_dispatch_allowed(job->client) :
					      GPUCRYPT_STAT_OFFLOADED;
	struct gpucrypt_transfer *transfer;
	u32 bytes = 0;

	for (transfer = first; transfer; transfer = transfer->next)
		bytes += room_for(transfer);
	WRITE_ONCE(queue->waiting_bytes, queue->waiting_bytes - bytes);
	/* Both may have changed since the job was accepted. See withdraw_barred_keys(). */
	if (verdict != GPUCRYPT_STAT_OFFLOADED)
		return refuse(first, verdict);
	if (gpucrypt_attachment_is_resetting(attachment))
		return refuse(first, GPUCRYPT_CPU_RESETTING);
	for (transfer = first; transfer; transfer = transfer->next)
		if (!sample_if_due(queue, gpucrypt_job_of(transfer)))
			return refuse(first, GPUCRYPT_CPU_NO_CHECK_BUFFER);
	if (key->id) {
		int slot = gpucrypt_keys_get(&attachment->keys, queue->holds, key,
					     &key->slots[attachment->index]);

		if (slot < 0)
			return refuse(first, GPUCRYPT_CPU_NO_KEY_SLOT);
		if (secret && READ_ONCE(key->contexts[attachment->index]) != attachment->context)
			WRITE_ONCE(key->contexts[attachment->index], attachment->context);
		job->holds_key = true;
		job->key_slot = slot;
		descriptor->key_slot = slot;
		descriptor->key_bytes = key->length;
		descriptor->key_generation = queue->holds[slot].generation;
		order->key_sum = key->sum;
	}
	descriptor->op = job->input_length ? GPUCRYPT_OP_SERVICE : job->op;
	descriptor->length = job->input_length;
	job->sent_at = jiffies;
	if (first->next)
		gpucrypt_stat_inc(GPUCRYPT_STAT_RUNS);
	return true;
}

static const u8 *input(void *owner, struct gpucrypt_transfer *transfer, u8 *scratch)
{
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);

	trace_gpucrypt_send(job);
	return gpucrypt_verify_sampled(job) ? gpucrypt_verify_input(job) :
					      gpucrypt_job_service(job)->input(job, scratch);
}

static void copy_out(void *owner, struct gpucrypt_transfer *transfer, const u8 *result)
{
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);
	struct pass *pass = owner;

	if (gpucrypt_verify_sampled(job)) {
		gpucrypt_verify_keep_result(job, result);
		gpucrypt_transfers_add(&pass->sampled, transfer);
	} else {
		gpucrypt_job_service(job)->copy_out(job, result);
		gpucrypt_transfers_add(&pass->finished, transfer);
		if (!job->probe)
			gpucrypt_job_count_result(job);
	}
	trace_gpucrypt_collect(job);
	pass->results += !job->probe;
	pass->gainful += job->gainful;
	if (job->holds_key)
		gpucrypt_keys_put(&pass->queue->attachment->keys, pass->queue->holds, job->key_slot);
	job->holds_key = false;
}

static const struct gpucrypt_hooks hooks = {
	.describe = describe,
	.input = input,
	.copy_out = copy_out,
};

/* The results' pages and keys are free before any callback can go on to erase them. */
static bool collect(struct pass *pass)
{
	struct gpucrypt_queue *queue = pass->queue;
	struct gpucrypt_transfer *first;
	u64 since_ns = READ_ONCE(queue->waiting_since_ns), waited_ns;
	struct gpucrypt_job *job;
	int outcome;

	if (gpucrypt_attachment_ended(queue->attachment))
		return false;
	waited_ns = since_ns ? ktime_get_ns() - since_ns : 0;
	outcome = gpucrypt_producer_collect(&queue->producer, &hooks, pass);
	/* Both end the attachment, and its teardown redoes the jobs that are still in the ring. */
	if (outcome == GPUCRYPT_RING_WRONG)
		gpucrypt_quarantine_blame(queue->attachment, queue->producer.failed_check,
					  gpucrypt_job_of(queue->producer.failed));
	else if (outcome == GPUCRYPT_RING_FAULT)
		gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_BAD_COMPLETION);
	first = pass->finished.first ?: pass->sampled.first;
	if (!first)
		return false;
	gpucrypt_flush_copies();
	job = gpucrypt_job_of(first);
	if (waited_ns)
		atomic64_add(waited_ns, &job->client->judges[job->encrypts].waited_ns);
	WRITE_ONCE(queue->waiting_since_ns, 0);
	WRITE_ONCE(queue->finished, queue->finished + pass->results);
	WRITE_ONCE(queue->gainful, queue->gainful + pass->gainful);
	return true;
}

/* Adds the jobs' room to @bytes. */
static struct gpucrypt_transfers empty_inbox(struct gpucrypt_queue *queue, u32 *bytes)
{
	struct gpucrypt_transfers jobs = {};
	struct gpucrypt_job *job;

	if (llist_empty(&queue->inbox))
		return jobs;
	WRITE_ONCE(queue->inbox_bytes, 0);
	llist_for_each_entry(job, llist_del_all(&queue->inbox), node) {
		*bytes += room_for(&job->transfer);
		job->transfer.next = jobs.first;
		jobs.first = &job->transfer;
		jobs.last = jobs.last ?: jobs.first;
	}
	return jobs;
}

static bool send(struct pass *pass)
{
	struct gpucrypt_queue *queue = pass->queue;
	u32 bytes = queue->waiting_bytes, sent;

	/* No key or data may follow a bad completion. */
	if (gpucrypt_attachment_ended(queue->attachment))
		return false;
	gpucrypt_transfers_join(&queue->producer.waiting, empty_inbox(queue, &bytes));
	WRITE_ONCE(queue->waiting_bytes, bytes);
	sent = gpucrypt_producer_send(&queue->producer, &hooks, pass);
	if (!sent)
		return false;
	WRITE_ONCE(queue->unpolled_jobs, queue->unpolled_jobs + sent);
	gpucrypt_attachment_kick(queue->attachment);
	return true;
}

/*
 * Around a step that other CPUs would have to wait for, without a lock to show it.
 * That cannot be had under PREEMPT_RT, where the locks inside sleep.
 */
static void begin_step(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		preempt_disable();
}

static void end_step(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		preempt_enable();
}

/* Returns whether any job has moved. */
bool gpucrypt_queue_pump(struct gpucrypt_queue *queue)
{
	struct pass pass = { .queue = queue };
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;
	bool moved;

	/* Until its jobs are passed on, no other CPU can reach them. */
	begin_step();
	lock_ring(queue);
	/* The GPU can work on these while we copy the results. */
	moved = send(&pass);
	moved |= collect(&pass);
	WRITE_ONCE(queue->unpolled_jobs, 0);
	unlock_ring(queue);
	gpucrypt_for_each_job(job, following, &pass.sampled)
		gpucrypt_verify_finish(job);
	gpucrypt_complete_all(&pass.finished);
	end_step();
	return moved;
}

bool gpucrypt_queue_is_overdue(struct gpucrypt_queue *queue)
{
	unsigned long now = jiffies, timeout = gpucrypt_timeout();
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	bool overdue = false;
	unsigned int tag;

	lock_ring(queue);
	for (tag = 0; tag < ring->depth && !overdue; tag++) {
		struct gpucrypt_transfer *first = ring->slots[tag].transfers.first;

		overdue = first && time_after(now, gpucrypt_job_of(first)->sent_at + timeout);
	}
	unlock_ring(queue);
	return overdue;
}

static void redo_inbox(struct gpucrypt_queue *queue)
{
	u32 bytes = 0;

	redo_list(empty_inbox(queue, &bytes).first, GPUCRYPT_STAT_REPLAYED);
}

static void start_poller(struct gpucrypt_queue *queue)
{
	/* Teardown may have emptied the inbox just before our job came. */
	if (gpucrypt_attachment_ended(queue->attachment))
		redo_inbox(queue);
	else
		gpucrypt_poller_start(queue);
}

/*
 * Under RCU. Returns GPUCRYPT_STAT_OFFLOADED, and then the job may be gone already, or the reason
 * to use the CPU. The job must fit the ring. A submitter runs no callback, and waits for nobody.
 */
enum gpucrypt_stat gpucrypt_queue_submit(struct gpucrypt_queue *queue, struct gpucrypt_job *job)
{
	u32 room = room_for(&job->transfer), bytes = READ_ONCE(queue->inbox_bytes) + room;
	const struct gpucrypt_ring *ring = &queue->producer.ring;
	struct pass pass = { .queue = queue };
	bool starts;

	if (gpucrypt_attachment_ended(queue->attachment))
		return GPUCRYPT_CPU_NO_WORKER;
	if (gpucrypt_attachment_is_resetting(queue->attachment))
		return GPUCRYPT_CPU_RESETTING;
	if (READ_ONCE(queue->waiting_bytes) >= ring->depth * (GPUCRYPT_PAGE / 4))
		return GPUCRYPT_CPU_RING_FULL;
	if (gpucrypt_list_is_flat(job->src, job->transfer.length))
		gpucrypt_prefetch(sg_virt(job->src), job->transfer.length);
	trace_gpucrypt_submit(job);
	WRITE_ONCE(queue->inbox_bytes, bytes);

	/* Later jobs rely on the first one's starting the poller. */
	begin_step();
	starts = llist_add(&job->node, &queue->inbox);
	if (bytes >= gpucrypt_run_bytes(ring, room) && try_ring(queue)) {
		send(&pass);
		unlock_ring(queue);
		starts = true;
	}
	if (starts)
		start_poller(queue);
	end_step();
	return GPUCRYPT_STAT_OFFLOADED;
}

/* For the probe: the engine sees them together, as far as it has room. */
void gpucrypt_queue_submit_batch(struct gpucrypt_queue *queue, struct gpucrypt_job **jobs,
				 unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		trace_gpucrypt_submit(jobs[i]);
		jobs[i]->node.next = i ? &jobs[i - 1]->node : NULL;
	}
	rcu_read_lock();
	begin_step();
	llist_add_batch(&jobs[count - 1]->node, &jobs[0]->node, &queue->inbox);
	start_poller(queue);
	end_step();
	rcu_read_unlock();
}

void gpucrypt_queue_init(struct gpucrypt_attachment *attachment, unsigned int index)
{
	const struct gpucrypt_geometry *geometry = &attachment->arena.geometry;
	struct gpucrypt_queue *queue = &attachment->queues[index];

	queue->attachment = attachment;
	spin_lock_init(&queue->ring_lock);
	gpucrypt_poller_init(queue);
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
	struct gpucrypt_transfers jobs = {};
	unsigned int tag;

	/* Whoever takes the lock after this sees the end. */
	lock_ring(queue);
	for (tag = 0; tag < producer->ring.depth; tag++) {
		struct gpucrypt_slot *slot = &producer->ring.slots[tag];

		gpucrypt_slot_forget(slot);
		gpucrypt_transfers_join(&jobs, slot->transfers);
		slot->transfers.first = NULL;
	}
	gpucrypt_transfers_join(&jobs, producer->waiting);
	unlock_ring(queue);
	scrub_scratch(queue);
	redo_list(jobs.first, GPUCRYPT_STAT_REPLAYED);
	redo_inbox(queue);
}
