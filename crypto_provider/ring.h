/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The producer's side of one ring. The module and the load generator both
 * compile this file. The caller serialises all calls on a ring.
 *
 * A request takes a run of the ring's pages and is known by the first, its
 * tag. There are as many pages as entries, so a request that got pages always
 * finds room for its descriptor and its completion.
 */
#ifndef GPUCRYPT_RING_H
#define GPUCRYPT_RING_H

#include "portable.h"
#include "uapi/gpucrypt.h"

#define GPUCRYPT_PREVIEW_LIFE	(1U << 31)

/* What the producer knows of one data page. */
struct gpucrypt_page {
	__u32 cookie;
	__u32 length;	/* of the request that starts here */
	__u16 used;	/* bytes that belong to a request now */
	__u16 dirty;	/* bytes that may not be zero */
	bool awaited;	/* published, and no completion taken yet */
};

struct gpucrypt_ring {
	/* In the arena. */
	struct gpucrypt_ring_front *front;
	struct gpucrypt_descriptor *descriptors;
	__u64 *completions;
	__u8 *data;

	__u64 data_offset;
	__u32 depth;
	__u32 tail;
	__u32 head;
	__u32 free_pages;
	__u32 reserved_bytes;
	struct gpucrypt_page *pages;
	__u64 free_map[GPUCRYPT_MAX_DEPTH / 64];
};

enum {
	GPUCRYPT_RING_NONE = -1,	/* no room, or no completion yet */
	GPUCRYPT_RING_FAULT = -2,	/* the worker failed a request or broke the protocol */
};

/* @pages has ring_depth zeroed elements, and the arena is clear. */
static inline void gpucrypt_ring_init(struct gpucrypt_ring *ring, __u8 *arena,
				      const struct gpucrypt_geometry *geometry, __u32 index,
				      struct gpucrypt_page *pages)
{
	const struct gpucrypt_layout layout = gpucrypt_layout_of(geometry);
	__u8 *start = arena + layout.rings + index * layout.ring_stride;
	__u32 page;

	memset(ring, 0, sizeof(*ring));
	ring->depth = geometry->ring_depth;
	ring->front = (struct gpucrypt_ring_front *)start;
	ring->descriptors = (struct gpucrypt_descriptor *)(start + layout.descriptors);
	ring->completions = (__u64 *)(start + layout.completions);
	ring->data_offset = layout.data + (__u64)index * ring->depth * GPUCRYPT_PAGE;
	ring->data = arena + ring->data_offset;
	ring->pages = pages;
	ring->free_pages = ring->depth;
	for (page = 0; page < ring->depth; page++)
		ring->free_map[page / 64] |= 1ULL << (page % 64);
}

static inline __u32 gpucrypt_pages_for(__u32 length)
{
	return (length + GPUCRYPT_PAGE - 1) / GPUCRYPT_PAGE;
}

/* Whether a request of this length can ever go through the ring. */
static inline bool gpucrypt_ring_fits(const struct gpucrypt_ring *ring, __u32 length)
{
	return length && length <= GPUCRYPT_MAX_REQUEST &&
	       gpucrypt_pages_for(length) <= ring->depth;
}

static inline __u8 *gpucrypt_ring_data(const struct gpucrypt_ring *ring, __u32 tag)
{
	return ring->data + (__u64)tag * GPUCRYPT_PAGE;
}

/* Takes the lowest run, so that a lightly loaded ring stays in the cache. */
static inline int gpucrypt_ring_find_run(const struct gpucrypt_ring *ring, __u32 count)
{
	__u32 start = 0, page = 0;

	while (page < ring->depth) {
		const __u32 bit = page % 64;
		const __u64 ahead = ring->free_map[page / 64] >> bit;

		if (ahead & 1) {
			page += ~ahead ? gpucrypt_lowest_bit(~ahead) : 64;
			if (page - start >= count)
				return (int)start;
		} else {
			page += ahead ? gpucrypt_lowest_bit(ahead) : 64 - bit;
			start = page;
		}
	}
	return GPUCRYPT_RING_NONE;
}

/* Returns a tag or GPUCRYPT_RING_NONE. @length must fit the ring. */
static inline int gpucrypt_ring_reserve(struct gpucrypt_ring *ring, __u32 length)
{
	const __u32 count = gpucrypt_pages_for(length);
	__u32 page, left = length;
	int tag;

	if (count > ring->free_pages)
		return GPUCRYPT_RING_NONE;
	tag = gpucrypt_ring_find_run(ring, count);
	if (tag < 0)
		return tag;

	for (page = tag; left; page++) {
		struct gpucrypt_page *state = &ring->pages[page];

		state->used = left < GPUCRYPT_PAGE ? left : GPUCRYPT_PAGE;
		if (state->dirty < state->used)
			state->dirty = state->used;
		left -= state->used;
		ring->free_map[page / 64] &= ~(1ULL << (page % 64));
	}
	ring->pages[tag].length = length;
	ring->free_pages -= count;
	gpucrypt_store(&ring->reserved_bytes, ring->reserved_bytes + length);
	return tag;
}

static inline void gpucrypt_ring_release(struct gpucrypt_ring *ring, __u32 tag)
{
	const __u32 count = gpucrypt_pages_for(ring->pages[tag].length);
	__u32 page;

	for (page = tag; page < tag + count; page++) {
		ring->pages[page].used = 0;
		ring->free_map[page / 64] |= 1ULL << (page % 64);
	}
	ring->free_pages += count;
	gpucrypt_store(&ring->reserved_bytes, ring->reserved_bytes - ring->pages[tag].length);
}

/* Both ends of a copy into the ring are cold, and the CPU starts afresh on each page. */
static inline void gpucrypt_prefetch_copy(const __u8 *to, const __u8 *from, __u32 length)
{
	const __u32 line = 64, end = length < GPUCRYPT_PAGE ? length : GPUCRYPT_PAGE;
	__u32 at;

	for (at = 0; at < end; at += line)
		gpucrypt_will_read(from + at);
	for (at = 0; at < end; at += line)
		gpucrypt_will_write(to + at);
}

static inline void gpucrypt_ring_preview(struct gpucrypt_ring *ring,
					 const struct gpucrypt_descriptor *request)
{
	__u32 words[GPUCRYPT_PREVIEW_WORDS], i;

	memcpy(words, request, sizeof(words));
	for (i = 0; i < GPUCRYPT_PREVIEW_WORDS; i++)
		gpucrypt_store(&ring->front->preview[i], (__u64)ring->tail << 32 | words[i]);
}

/*
 * Queues the reserved pages, to be worked on in place after the next flush.
 * @request has the op, the key and the IV.
 */
static inline void gpucrypt_ring_stage(struct gpucrypt_ring *ring, __u32 tag,
				       struct gpucrypt_descriptor *request)
{
	request->tag = tag;
	request->cookie = ring->tail;
	request->length = ring->pages[tag].length;
	request->src = ring->data_offset + (__u64)tag * GPUCRYPT_PAGE;
	request->dst = request->src;
	ring->pages[tag].cookie = ring->tail;
	ring->pages[tag].awaited = true;
	ring->descriptors[ring->tail & (ring->depth - 1)] = *request;
	ring->tail++;
	/* A ring that is never empty must not keep a preview until its tail comes round. */
	if (ring->tail - ring->head == 1 || !(ring->tail % GPUCRYPT_PREVIEW_LIFE))
		gpucrypt_ring_preview(ring, request);
}

/* Shows the engine everything that is staged, all at once. */
static inline void gpucrypt_ring_flush(struct gpucrypt_ring *ring)
{
	/* Key, data and descriptor before the tail. Pairs with the dispatcher's acquire. */
	gpucrypt_store_release(&ring->front->tail, (__u64)ring->tail);
}

static inline void gpucrypt_ring_publish(struct gpucrypt_ring *ring, __u32 tag,
					 struct gpucrypt_descriptor *request)
{
	gpucrypt_ring_stage(ring, tag, request);
	gpucrypt_ring_flush(ring);
}

static inline __u64 gpucrypt_ring_next_word(const struct gpucrypt_ring *ring)
{
	/* The completion before the result. Pairs with the engine's release. */
	return gpucrypt_load_acquire(&ring->completions[ring->head & (ring->depth - 1)]);
}

static inline bool gpucrypt_ring_is_due(const struct gpucrypt_ring *ring, __u64 word)
{
	return word >> GPUCRYPT_CQE_LAP_SHIFT == GPUCRYPT_LAP(ring->head, ring->depth);
}

/* Whoever takes the completions may call this while others publish. */
static inline bool gpucrypt_ring_ready(const struct gpucrypt_ring *ring)
{
	return gpucrypt_ring_is_due(ring, gpucrypt_ring_next_word(ring));
}

/* Returns the tag of a finished request, whose pages stay reserved, or a GPUCRYPT_RING_ code. */
static inline int gpucrypt_ring_take(struct gpucrypt_ring *ring)
{
	const __u64 word = gpucrypt_ring_next_word(ring);
	const __u16 tag = (__u16)(word >> GPUCRYPT_CQE_TAG_SHIFT);

	if (!gpucrypt_ring_is_due(ring, word))
		return GPUCRYPT_RING_NONE;
	if ((__u8)(word >> GPUCRYPT_CQE_STATUS_SHIFT) != GPUCRYPT_STATUS_OK ||
	    tag >= ring->depth || !ring->pages[tag].awaited ||
	    ring->pages[tag].cookie != (__u32)word)
		return GPUCRYPT_RING_FAULT;
	ring->pages[tag].awaited = false;
	ring->head++;
	return tag;
}

/* Clears what earlier requests left in a page, and nothing that is in flight. */
static inline void gpucrypt_ring_scrub(struct gpucrypt_ring *ring, __u32 page)
{
	struct gpucrypt_page *state = &ring->pages[page];

	memset(gpucrypt_ring_data(ring, page) + state->used, 0, state->dirty - state->used);
	state->dirty = state->used;
}

/*
 * Call after publishing. Returns true once for each sleep of the worker, give
 * or take a race that costs a spare wake-up. @woken is the caller's memory of that.
 */
static inline bool gpucrypt_worker_needs_waking(struct gpucrypt_control *control, __u32 *woken)
{
	__u32 sleep;

	/*
	 * Our tail before its flag. The worker orders its flag before its last
	 * look at the tails, so at least one of us sees the other.
	 */
	gpucrypt_full_fence();
	sleep = gpucrypt_load(&control->need_wakeup);
	if (!sleep || sleep == gpucrypt_load(woken))
		return false;
	gpucrypt_store(woken, sleep);
	return true;
}

#endif /* GPUCRYPT_RING_H */
