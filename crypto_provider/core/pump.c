// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Moves a queue's jobs along: results out of the ring, and then new jobs into it. */
#include <linux/ktime.h>

#include "callbacks.h"
#include "copies.h"
#include "params.h"
#include "pump.h"
#include "redo.h"
#include "verify.h"

#define VERY_LATE (HZ / 100)
#define CHECKS_FOR_TRUST 64

/* One turn of the pump. Its jobs have left the queue, and are passed on once that is unlocked. */
struct turn {
	struct gpucrypt_queue *queue;
	struct gpucrypt_transfers finished;
	struct gpucrypt_transfers sampled;
	struct gpucrypt_transfers refused;
	/* What has yet to be taken off the queue's counts. */
	u32 jobs;
	u32 sectors;
};

static void count_departure(struct turn *turn, const struct gpucrypt_job *job)
{
	turn->jobs++;
	turn->sectors += gpucrypt_sectors_for(job->transfer.length);
}

static bool refuse(struct turn *turn, struct gpucrypt_job *job, enum gpucrypt_stat reason)
{
	if (!job->probe)
		gpucrypt_job_count(job, reason);
	gpucrypt_verify_release(job);
	count_departure(turn, job);
	gpucrypt_transfers_add(&turn->refused, &job->transfer);
	return false;
}

/* A named service has no probe. Instead all its results are checked until enough have passed. */
static bool must_prove(const struct gpucrypt_queue *queue, const struct gpucrypt_job *job)
{
	return job->input_length && atomic_read(&queue->attachment->checks_passed) < CHECKS_FOR_TRUST;
}

/* A sample that finds no buffer goes to the CPU, and the next job is sampled instead. */
static bool sample_if_due(struct gpucrypt_queue *queue, struct gpucrypt_job *job)
{
	unsigned int every = READ_ONCE(gpucrypt_params.verify_every);

	if (must_prove(queue, job))
		return gpucrypt_verify_reserve(job, queue->attachment->id);
	if (!every || job->probe)
		return true;
	if (queue->since_sample < every - 1) {
		queue->since_sample++;
		return true;
	}
	if (!gpucrypt_verify_reserve(job, queue->attachment->id))
		return false;
	queue->since_sample = 0;
	return true;
}

static bool describe(void *owner, struct gpucrypt_transfer *transfer,
		     struct gpucrypt_descriptor *descriptor)
{
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);
	struct gpucrypt_key *key = &job->client->key;
	struct turn *turn = owner;
	struct gpucrypt_queue *queue = turn->queue;
	struct gpucrypt_attachment *attachment = queue->attachment;

	/* The setting may have changed since the job was accepted. See withdraw_key(). */
	if (READ_ONCE(job->client->offload) == GPUCRYPT_OFFLOAD_NEVER)
		return refuse(turn, job, GPUCRYPT_CPU_VOLUME_NEVER);
	if (!sample_if_due(queue, job))
		return refuse(turn, job, GPUCRYPT_CPU_NO_CHECK_BUFFER);
	if (key->id) {
		int slot = gpucrypt_keys_get(&attachment->keys, queue->holds, key,
					     &key->slots[attachment->index]);

		if (slot < 0)
			return refuse(turn, job, GPUCRYPT_CPU_NO_KEY_SLOT);
		job->key_slot = slot;
		descriptor->key_slot = slot;
		descriptor->key_bytes = key->length;
		descriptor->key_generation = queue->holds[slot].generation;
	}
	descriptor->op = job->input_length ? GPUCRYPT_OP_SERVICE : job->op;
	descriptor->length = job->input_length;
	memcpy(descriptor->iv, job->parameters, sizeof(descriptor->iv));
	job->sent_at = jiffies;
	return true;
}

static void prefetch_input(struct gpucrypt_transfer *transfer)
{
	gpucrypt_copies_prefetch_source(gpucrypt_job_of(transfer));
}

static void copy_in(void *owner, struct gpucrypt_transfer *transfer, u8 *data)
{
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);

	if (gpucrypt_verify_sampled(job))
		gpucrypt_verify_copy_in(job, data);
	else
		gpucrypt_job_service(job)->copy_in(job, data);
}

static void copy_out(void *owner, struct gpucrypt_transfer *transfer, const u8 *result,
		     const u8 *upcoming)
{
	struct gpucrypt_job *job = gpucrypt_job_of(transfer);

	gpucrypt_prefetch(upcoming, transfer->length);
	if (gpucrypt_verify_sampled(job))
		gpucrypt_verify_keep_result(job, result);
	else
		gpucrypt_job_service(job)->copy_out(job, result);
}

static const struct gpucrypt_hooks hooks = {
	.describe = describe,
	.fetch_ahead = prefetch_input,
	.copy_in = copy_in,
	.copy_out = copy_out,
	.now_ns = ktime_get_ns,
};

/* The results' pages and keys are free before any callback can go on to erase them. */
static void collect(struct turn *turn)
{
	struct gpucrypt_queue *queue = turn->queue;
	u32 finished = 0, gainful = 0;
	struct gpucrypt_transfers results = {};
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;

	if (gpucrypt_producer_collect(&queue->producer, &hooks, turn, &results) < 0)
		gpucrypt_attachment_end(queue->attachment, GPUCRYPT_END_BAD_COMPLETION);
	if (!results.first)
		return;
	gpucrypt_copies_finish();
	if (time_after(jiffies, gpucrypt_job_of(results.first)->sent_at + VERY_LATE))
		WRITE_ONCE(queue->attachment->late_at, jiffies);

	gpucrypt_for_each_job(job, following, &results) {
		struct gpucrypt_transfer *transfer = &job->transfer;
		bool sampled = gpucrypt_verify_sampled(job);

		if (job->client->key.id)
			gpucrypt_keys_put(&queue->attachment->keys, queue->holds, job->key_slot);
		count_departure(turn, job);
		finished += !job->probe;
		gainful += job->gainful ||
			   (transfer->flow && gpucrypt_flow_gains(transfer->flow, transfer->length));
		if (!sampled && !job->probe)
			gpucrypt_job_count_result(job);
		gpucrypt_transfers_add(sampled ? &turn->sampled : &turn->finished, transfer);
	}
	WRITE_ONCE(queue->finished, queue->finished + finished);
	WRITE_ONCE(queue->gainful, queue->gainful + gainful);
}

/* Gives back the room of the jobs that have left, and takes the new ones. */
static void visit_inbox(struct turn *turn)
{
	struct gpucrypt_queue *queue = turn->queue;

	lockdep_assert_held(&queue->ring_lock);
	spin_lock_bh(&queue->inbox_lock);
	WRITE_ONCE(queue->accepted, queue->accepted - turn->jobs);
	queue->accepted_sectors -= turn->sectors;
	gpucrypt_transfers_join(&queue->producer.waiting, queue->inbox);
	queue->inbox.first = NULL;
	WRITE_ONCE(queue->inbox_jobs, 0);
	queue->inbox_bytes = 0;
	spin_unlock_bh(&queue->inbox_lock);
	turn->jobs = 0;
	turn->sectors = 0;
}

static void send(struct turn *turn)
{
	struct gpucrypt_queue *queue = turn->queue;

	visit_inbox(turn);
	if (gpucrypt_producer_send(&queue->producer, &hooks, turn))
		gpucrypt_attachment_kick(queue->attachment);
	if (turn->jobs)
		visit_inbox(turn);
}

static void pass_on(struct turn *turn, bool in_submitter)
{
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;

	gpucrypt_for_each_job(job, following, &turn->sampled)
		gpucrypt_verify_finish(job);
	gpucrypt_for_each_job(job, following, &turn->refused)
		gpucrypt_redo(job);
	gpucrypt_callbacks_complete_all(&turn->finished, in_submitter);
}

/* For the poller. */
void gpucrypt_pump(struct gpucrypt_queue *queue)
{
	struct turn turn = { .queue = queue };

	gpucrypt_queue_lock_ring(queue);
	if (!gpucrypt_attachment_ended(queue->attachment)) {
		collect(&turn);
		send(&turn);
	}
	gpucrypt_queue_unlock_ring(queue);
	pass_on(&turn, false);
}

/* For a submitter, whose cache has the data. It runs no callback, and waits for nobody. */
void gpucrypt_pump_if_free(struct gpucrypt_queue *queue, bool collecting)
{
	struct turn turn = { .queue = queue };

	if (!gpucrypt_queue_try_ring(queue))
		return;
	if (!gpucrypt_attachment_ended(queue->attachment)) {
		if (collecting) {
			collect(&turn);
			WRITE_ONCE(queue->helped_ns, ktime_get_ns());
		}
		send(&turn);
	}
	gpucrypt_queue_unlock_ring(queue);
	pass_on(&turn, true);
}

/* After the attachment's end: stops all use of the ring, and redoes its jobs on the CPU. */
void gpucrypt_pump_replay(struct gpucrypt_queue *queue)
{
	struct gpucrypt_producer *producer = &queue->producer;
	struct turn turn = { .queue = queue };
	struct gpucrypt_transfer *following;
	struct gpucrypt_job *job;
	unsigned int tag;

	/* Whoever takes either lock after this sees the end. */
	gpucrypt_queue_lock_ring(queue);
	visit_inbox(&turn);
	gpucrypt_queue_unlock_ring(queue);
	flush_work(&queue->nearby_poller);
	cancel_work_sync(&queue->poller);

	for (tag = 0; tag < producer->ring.depth; tag++)
		if (producer->ring.slots[tag].transfer)
			gpucrypt_transfers_add(&producer->waiting, producer->ring.slots[tag].transfer);
	gpucrypt_for_each_job(job, following, &producer->waiting) {
		gpucrypt_verify_release(job);
		gpucrypt_redo_lost(job);
	}
}
