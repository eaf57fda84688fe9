// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Accepts jobs into a queue. Call these under RCU, or with a reference to the attachment. */
#include <linux/sizes.h>

#include "poller.h"
#include "pump.h"
#include "submit.h"

/* Longer batches free dm-crypt's requests in bursts, which overflow the slab's per-CPU caches. */
#define BATCH_JOBS	16U
#define BATCH_BYTES	SZ_64K
#define MOST_QUEUES_PER_CPU 4U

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
	if (!gpucrypt_queue_is_deep(queue))
		return queue->inbox_jobs >= (queue->accepted - queue->inbox_jobs) / 4;
	return !READ_ONCE(queue->attended) &&
	       (queue->inbox_jobs >= BATCH_JOBS || queue->inbox_bytes >= BATCH_BYTES);
}

static void note_spill(struct gpucrypt_queue *queue, struct gpucrypt_transfer *transfer)
{
	if (transfer->flow && gpucrypt_queue_try_ring(queue)) {
		gpucrypt_flow_spilled(transfer->flow, transfer->length);
		gpucrypt_queue_unlock_ring(queue);
	}
}

/*
 * Returns GPUCRYPT_STAT_OFFLOADED, and then the job may be gone already, or
 * the reason to use the CPU. The job must fit the ring.
 */
enum gpucrypt_stat gpucrypt_submit(struct gpucrypt_queue *queue, struct gpucrypt_job *job)
{
	enum gpucrypt_stat outcome;
	bool pump, polled, deep;

	spin_lock_bh(&queue->inbox_lock);
	outcome = accept(queue, job);
	pump = batch_is_full(queue);
	polled = queue->polled;
	deep = gpucrypt_queue_is_deep(queue);
	spin_unlock_bh(&queue->inbox_lock);
	if (outcome != GPUCRYPT_STAT_OFFLOADED) {
		note_spill(queue, &job->transfer);
		return outcome;
	}
	if (pump)
		gpucrypt_pump_if_free(queue, deep && gpucrypt_cpu_is_shared());
	if (!polled)
		gpucrypt_poller_start(queue);
	return outcome;
}

/* Accepts as many as there is room for, so that the engine sees them together. Returns how many. */
unsigned int gpucrypt_submit_batch(struct gpucrypt_queue *queue, struct gpucrypt_job **jobs,
				   unsigned int count)
{
	unsigned int taken = 0;

	spin_lock_bh(&queue->inbox_lock);
	while (taken < count && accept(queue, jobs[taken]) == GPUCRYPT_STAT_OFFLOADED)
		taken++;
	spin_unlock_bh(&queue->inbox_lock);
	if (taken)
		gpucrypt_poller_start(queue);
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
struct gpucrypt_queue *gpucrypt_submit_spread(struct gpucrypt_queue *home)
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
