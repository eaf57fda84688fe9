// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sends a message, and sleeps until its result is back. A GPU cannot interrupt us, so this polls. */
#include <linux/delay.h>
#include <linux/ktime.h>

#include "offload/offload.h"
#include "trace.h"

/* Most results are back sooner than a sleeper would be. */
#define SPIN_US		30
#define LONGEST_NAP_US	1000

void gpucrypt_wait_begin(struct gpucrypt_wait *wait)
{
	wait->deadline = jiffies + gpucrypt_timeout();
	wait->began_ns = ktime_get_ns();
}

/* Ask before the last look, or the waiter's own delay would count against the worker. */
bool gpucrypt_wait_is_over(const struct gpucrypt_wait *wait)
{
	return time_after(jiffies, wait->deadline);
}

void gpucrypt_wait_pause(const struct gpucrypt_wait *wait)
{
	u64 waited_us = div_u64(ktime_get_ns() - wait->began_ns, NSEC_PER_USEC);
	unsigned long nap_us = min_t(u64, waited_us / 4, LONGEST_NAP_US);

	if (waited_us < SPIN_US)
		cpu_relax();
	else
		usleep_range(nap_us, 2 * nap_us);
}

static enum gpucrypt_stat allowed(const struct gpucrypt_job *job)
{
	return job->client ? gpucrypt_client_allowed(job->client) : GPUCRYPT_STAT_OFFLOADED;
}

/* With the ring locked. GPUCRYPT_CPU_LATE says that the job goes on. */
static enum gpucrypt_stat step(struct gpucrypt_job *job, struct gpucrypt_ring *ring)
{
	struct gpucrypt_message *message = &job->message;
	enum gpucrypt_stat obstacle = allowed(job);
	enum gpucrypt_progress progress;
	u32 sent;

	if (obstacle)
		return obstacle;
	if (gpucrypt_attachment_ended(ring->attachment))
		return GPUCRYPT_STAT_REPLAYED;
	progress = gpucrypt_message_take(message, &ring->cells);
	if (message->failed) {
		/* The probe judges for itself. */
		if (!job->ring)
			gpucrypt_quarantine_blame(ring->attachment, message->failed, job->op, 0);
		return GPUCRYPT_STAT_REPLAYED;
	}
	if (progress == GPUCRYPT_CELL_DONE)
		return GPUCRYPT_STAT_OFFLOADED;
	if (progress != GPUCRYPT_CELL_PENDING) {
		gpucrypt_attachment_end(ring->attachment, GPUCRYPT_END_BAD_COMPLETION);
		return GPUCRYPT_STAT_REPLAYED;
	}
	if (message->sent >= message->length)
		return GPUCRYPT_CPU_LATE;

	obstacle = gpucrypt_ring_prepare(ring, job->key,
					 job->ring ? GPUCRYPT_KEY_PUBLIC : GPUCRYPT_KEY_OF_CALLER);
	sent = obstacle ? 0 : gpucrypt_message_send(message, &ring->cells);
	if (sent) {
		gpucrypt_attachment_kick(ring->attachment);
		trace_gpucrypt_send(0, job->op, sent);
	}
	return obstacle ?: GPUCRYPT_CPU_LATE;
}

/* On success the ring is locked, and its attachment has one more reference. */
static enum gpucrypt_stat borrow(struct gpucrypt_job *job, struct gpucrypt_ring **borrowed)
{
	struct gpucrypt_ring *ring = job->ring ?: gpucrypt_workers_route(job->op);
	enum gpucrypt_stat obstacle;

	if (!ring || gpucrypt_attachment_ended(ring->attachment))
		return GPUCRYPT_CPU_NO_WORKER;
	if (!gpucrypt_message_fits(&job->message, ring->cells.depth))
		return GPUCRYPT_CPU_TOO_LONG;
	ring = gpucrypt_ring_find(ring, job->ring ? 1 : GPUCRYPT_MAX_RINGS);
	if (!ring)
		return GPUCRYPT_CPU_RING_FULL;
	__acquire(&ring->lock);
	obstacle = allowed(job) ?: gpucrypt_ring_lend(ring, job->key, job->op);
	if (obstacle) {
		gpucrypt_ring_unlock(ring);
		return obstacle;
	}
	kref_get(&ring->attachment->refs);
	*borrowed = ring;
	__release(&ring->lock);
	return GPUCRYPT_STAT_OFFLOADED;
}

/* A result is in the message, and may be a sample. This sleeps for timeout_ms at most. */
enum gpucrypt_stat gpucrypt_wait_for_job(struct gpucrypt_job *job)
{
	struct gpucrypt_ring *ring = NULL;
	enum gpucrypt_stat outcome;
	struct gpucrypt_wait wait;
	bool over = false;
	u64 loan;

	rcu_read_lock();
	outcome = borrow(job, &ring);
	rcu_read_unlock();
	if (outcome)
		return outcome;

	__acquire(&ring->lock);
	loan = ring->loans;
	gpucrypt_wait_begin(&wait);
	while ((outcome = step(job, ring)) == GPUCRYPT_CPU_LATE) {
		if (over) {
			gpucrypt_attachment_end(ring->attachment, GPUCRYPT_END_TIMEOUT);
			continue;
		}
		gpucrypt_ring_unlock(ring);
		over = gpucrypt_wait_is_over(&wait);
		gpucrypt_wait_pause(&wait);
		gpucrypt_ring_lock(ring);
		/* Only the erasure of its key takes a ring from a message. */
		if (!ring->lent || ring->loans != loan) {
			outcome = allowed(job) ?: GPUCRYPT_CPU_NO_KEY_SLOT;
			goto unlock;
		}
	}
	if (!outcome && job->buffer)
		gpucrypt_sample_count(ring, gpucrypt_sample_is_due(ring) ? job->buffer : NULL);
	gpucrypt_ring_give_back(ring);
unlock:
	gpucrypt_ring_unlock(ring);
	gpucrypt_attachment_put(ring->attachment);
	return outcome;
}
