/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A queue is a ring with its jobs. A job goes from the inbox, where a submitter
 * leaves it, into the ring and out again. Moving jobs along is called pumping.
 *
 * Lock order: ring_lock, then inbox_lock, the key table's or the check buffers'.
 */
#ifndef GPUCRYPT_QUEUE_H
#define GPUCRYPT_QUEUE_H

#include "attachment.h"
#include "stats.h"

struct gpucrypt_queue {
	struct gpucrypt_attachment *attachment;
	unsigned long home_at;	/* when a CPU that is routed to it last submitted, in jiffies */
	bool attended;		/* the poller is pumping, on a CPU that has nothing else to do */

	spinlock_t inbox_lock ____cacheline_aligned;
	struct gpucrypt_transfers inbox;
	u32 inbox_jobs;
	u32 inbox_bytes;
	/* Jobs that have been accepted and have not finished, and the room that they need. */
	u32 accepted;
	u32 accepted_sectors;
	bool polled;		/* one of the pollers is queued or running */

	/*
	 * Whoever holds this, and sees the attachment live, may touch the arena.
	 * Submitters only try it, so it is held with bottom halves on.
	 */
	spinlock_t ring_lock ____cacheline_aligned;
	struct gpucrypt_key_hold *holds;	/* by key slot */
	unsigned int since_sample;
	u64 helped_ns;	/* when a submitter last looked for results */
	u64 finished;
	u64 gainful;	/* of those, how many while offloading was beating the CPU */
	struct gpucrypt_producer producer;

	/* The pollers' own. */
	struct work_struct poller ____cacheline_aligned;
	struct work_struct nearby_poller;
	struct task_struct *waiter;	/* that started the nearby one, which has a reference */
	unsigned long next_scan;
	u32 nap_state;
	u32 stand_back_us;
	u32 progress_seen;

	struct gpucrypt_flow flows[GPUCRYPT_ALL_OPS][GPUCRYPT_SIZE_CLASSES] ____cacheline_aligned;
};

static inline struct gpucrypt_flow *gpucrypt_queue_flow(struct gpucrypt_queue *queue,
							enum gpucrypt_op op, unsigned int length)
{
	return &queue->flows[op][gpucrypt_size_class(length)];
}

/* With more jobs than one bio of 64 KiB has, throughput counts for more than latency. */
static inline bool gpucrypt_queue_is_deep(const struct gpucrypt_queue *queue)
{
	return READ_ONCE(queue->accepted) > 16;
}

/* With one CPU a spinlock is no lock, and trying it always succeeds. So softirqs must wait. */
static inline void gpucrypt_queue_lock_ring(struct gpucrypt_queue *queue)
{
	if (!IS_ENABLED(CONFIG_SMP))
		local_bh_disable();
	spin_lock(&queue->ring_lock);
}

static inline bool gpucrypt_queue_try_ring(struct gpucrypt_queue *queue)
{
	if (IS_ENABLED(CONFIG_SMP))
		return spin_trylock(&queue->ring_lock);
	gpucrypt_queue_lock_ring(queue);
	return true;
}

static inline void gpucrypt_queue_unlock_ring(struct gpucrypt_queue *queue)
{
	spin_unlock(&queue->ring_lock);
	if (!IS_ENABLED(CONFIG_SMP))
		local_bh_enable();
}

void gpucrypt_queue_init(struct gpucrypt_attachment *attachment, unsigned int index);
void gpucrypt_queue_scrub(struct gpucrypt_queue *queue);

#endif /* GPUCRYPT_QUEUE_H */
