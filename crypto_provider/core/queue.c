// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "queue.h"

/* So that the ring is never locked for long. */
#define SCRUB_PAGES_AT_ONCE 32U

void gpucrypt_queue_init(struct gpucrypt_attachment *attachment, unsigned int index)
{
	const struct gpucrypt_geometry *geometry = &attachment->arena.geometry;
	struct gpucrypt_queue *queue = &attachment->queues[index];

	queue->attachment = attachment;
	spin_lock_init(&queue->inbox_lock);
	spin_lock_init(&queue->ring_lock);
	queue->home_at = jiffies - HZ;
	queue->holds = attachment->holds + index * geometry->key_slots;
	gpucrypt_ring_init(&queue->producer.ring, attachment->arena.base, geometry, index,
			   attachment->slots + index * geometry->ring_depth);
}

/* Clears what finished jobs left in the ring's pages. */
void gpucrypt_queue_scrub(struct gpucrypt_queue *queue)
{
	struct gpucrypt_ring *ring = &queue->producer.ring;
	unsigned int page = 0, end;

	while (page < ring->depth) {
		end = min(page + SCRUB_PAGES_AT_ONCE, ring->depth);
		gpucrypt_queue_lock_ring(queue);
		for (; page < end && !gpucrypt_attachment_ended(queue->attachment); page++)
			gpucrypt_ring_scrub(ring, page);
		gpucrypt_queue_unlock_ring(queue);
		page = end;
		cond_resched();
	}
}
