// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <crypto/scatterwalk.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "attachment.h"
#include "fallback.h"
#include "main.h"
#include "params.h"
#include "reaper.h"
#include "verify.h"

/* So that bottom halves are never off for long. */
#define SCRUB_PAGES_AT_ONCE 32U

int gpucrypt_queue_init(struct gpucrypt_queue *queue, struct gpucrypt_attachment *attachment,
			unsigned int index)
{
	struct gpucrypt_arena *arena = &attachment->arena;
	unsigned int depth = arena->geometry.ring_depth;

	queue->attachment = attachment;
	spin_lock_init(&queue->lock);
	INIT_WORK(&queue->reaper, gpucrypt_reaper_work);
	queue->next_scan = jiffies;
	gpucrypt_ring_init(&queue->ring, arena->base, &arena->geometry, index,
			   kvcalloc(depth, sizeof(struct gpucrypt_page), GFP_KERNEL));
	queue->requests = kvcalloc(depth, sizeof(*queue->requests), GFP_KERNEL);
	return queue->ring.pages && queue->requests ? 0 : -ENOMEM;
}

void gpucrypt_queue_free(struct gpucrypt_queue *queue)
{
	kvfree(queue->requests);
	kvfree(queue->ring.pages);
}

/* A sample that finds no buffer goes to the CPU, and the next request is sampled instead. */
static bool sample_if_due(struct gpucrypt_queue *queue, struct gpucrypt_request *r)
{
	unsigned int every = READ_ONCE(gpucrypt_params.verify_every);

	if (!every || r->probe)
		return true;
	if (queue->since_sample < every - 1) {
		queue->since_sample++;
		return true;
	}
	if (!gpucrypt_verify_reserve(r))
		return false;
	queue->since_sample = 0;
	return true;
}

static void copy_in(struct gpucrypt_request *r, u8 *data)
{
	struct scatterlist *src = r->outer->src;
	u64 start;

	r->copy_in_ns = 0;
	if (gpucrypt_verify_sampled(r)) {
		gpucrypt_verify_copy_in(r, data);
		return;
	}
	start = r->flow && gpucrypt_cost_due(&r->flow->copies) ? ktime_get_ns() : 0;
	gpucrypt_prefetch_copy(data, sg_virt(src), min(src->length, r->outer->cryptlen));
	scatterwalk_map_and_copy(data, src, 0, r->outer->cryptlen, 0);
	if (start)
		r->copy_in_ns = ktime_get_ns() - start + 1;
}

static enum gpucrypt_stat stage(struct gpucrypt_queue *queue, struct gpucrypt_request *r)
{
	struct gpucrypt_attachment *attachment = queue->attachment;
	struct gpucrypt_key *key = &gpucrypt_request_tfm(r)->key;
	struct gpucrypt_descriptor descriptor = { .op = r->op, .key_bytes = key->length };
	unsigned int length = r->outer->cryptlen;
	enum gpucrypt_stat refusal;
	int tag, slot;

	lockdep_assert_held(&queue->lock);
	if (gpucrypt_attachment_ended(attachment))
		return GPUCRYPT_CPU_NO_WORKER;
	tag = gpucrypt_ring_reserve(&queue->ring, length);
	if (tag < 0)
		return GPUCRYPT_CPU_RING_FULL;
	refusal = GPUCRYPT_CPU_NO_CHECK_BUFFER;
	if (!sample_if_due(queue, r))
		goto undo_reserve;
	refusal = GPUCRYPT_CPU_NO_KEY_SLOT;
	slot = gpucrypt_keys_get(&attachment->keys, key, &key->slots[attachment->index],
				 &descriptor.key_generation);
	if (slot < 0)
		goto undo_sample;

	r->key_slot = slot;
	r->sent_at = jiffies;
	r->attachment_id = attachment->id;
	if (r->flow)
		gpucrypt_flow_sent(r->flow, length, r->flow->in_flight ? 0 : ktime_get_ns());
	copy_in(r, gpucrypt_ring_data(&queue->ring, tag));
	descriptor.key_slot = slot;
	gpucrypt_request_keep_iv(r);
	memcpy(descriptor.iv, r->sent_iv, sizeof(descriptor.iv));
	queue->requests[tag] = r;
	queue->in_flight++;
	gpucrypt_ring_stage(&queue->ring, tag, &descriptor);
	return GPUCRYPT_STAT_OFFLOADED;

undo_sample:
	gpucrypt_verify_release(r);
undo_reserve:
	gpucrypt_ring_release(&queue->ring, tag);
	return refusal;
}

static void flush(struct gpucrypt_queue *queue)
{
	lockdep_assert_held(&queue->lock);
	gpucrypt_ring_flush(&queue->ring);
	gpucrypt_attachment_kick(queue->attachment);
	if (!queue->reaping) {
		queue->reaping = true;
		queue_work(gpucrypt_reap_wq, &queue->reaper);
	}
}

/*
 * Returns GPUCRYPT_STAT_OFFLOADED, and then the request may be gone already, or
 * the reason to use the CPU. The request must fit the ring.
 */
enum gpucrypt_stat gpucrypt_queue_submit(struct gpucrypt_queue *queue, struct gpucrypt_request *r)
{
	enum gpucrypt_stat outcome;

	spin_lock_bh(&queue->lock);
	outcome = stage(queue, r);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		flush(queue);
	else if (r->flow)
		gpucrypt_flow_spilled(r->flow, r->outer->cryptlen);
	spin_unlock_bh(&queue->lock);
	return outcome;
}

/* Sends as many as there is room for, so that the engine sees them together. Returns how many. */
unsigned int gpucrypt_queue_submit_batch(struct gpucrypt_queue *queue,
					 struct gpucrypt_request **requests, unsigned int count)
{
	unsigned int sent = 0;

	spin_lock_bh(&queue->lock);
	while (sent < count && stage(queue, requests[sent]) == GPUCRYPT_STAT_OFFLOADED)
		sent++;
	if (sent)
		flush(queue);
	spin_unlock_bh(&queue->lock);
	return sent;
}

/* Clears what finished requests left in the ring's pages. */
void gpucrypt_queue_scrub(struct gpucrypt_queue *queue)
{
	unsigned int page = 0, end;

	while (page < queue->ring.depth) {
		end = min(page + SCRUB_PAGES_AT_ONCE, queue->ring.depth);
		spin_lock_bh(&queue->lock);
		for (; page < end && !gpucrypt_attachment_ended(queue->attachment); page++)
			gpucrypt_ring_scrub(&queue->ring, page);
		spin_unlock_bh(&queue->lock);
		page = end;
		cond_resched();
	}
}

/* After the attachment's end: stops all use of the ring, and redoes its requests on the CPU. */
void gpucrypt_queue_replay(struct gpucrypt_queue *queue)
{
	unsigned int tag;

	/* Whoever takes the lock after this sees the end. */
	spin_lock_bh(&queue->lock);
	spin_unlock_bh(&queue->lock);
	cancel_work_sync(&queue->reaper);

	for (tag = 0; tag < queue->ring.depth; tag++) {
		struct gpucrypt_request *r = queue->requests[tag];

		if (!r)
			continue;
		queue->requests[tag] = NULL;
		gpucrypt_verify_release(r);
		gpucrypt_fallback_replay(r);
	}
}
