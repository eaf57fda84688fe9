/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The producer's side of one ring: its entries and its memory. The module and
 * user space both compile this file. The caller serialises all calls on a ring.
 *
 * A request has a slot, whose number is its tag. There are as many slots as
 * entries, so it always finds room for its completion. Its data takes a run of
 * whole pages, or if it is small some sectors of a shared page.
 *
 * The engine may read a descriptor at any time until it completes. So one that
 * finishes ahead of an earlier one keeps its entry until that one has finished too.
 */
#ifndef GPUCRYPT_RING_H
#define GPUCRYPT_RING_H

#include "checksum.h"
#include "../uapi/gpucrypt.h"

#define GPUCRYPT_PREVIEW_LIFE	(1U << 31)

#define GPUCRYPT_SECTORS_PER_PAGE	(GPUCRYPT_PAGE / GPUCRYPT_SECTOR)
#define GPUCRYPT_NO_PAGE		GPUCRYPT_MAX_DEPTH

struct gpucrypt_transfer;

/* First in, first out. All zeros is an empty list. */
struct gpucrypt_transfers {
	struct gpucrypt_transfer *first;
	struct gpucrypt_transfer *last;
};

struct gpucrypt_slot {
	struct gpucrypt_transfers transfers;	/* for producer.h */
	__u64 seed;				/* likewise */
	/* The producer's terms, and once it has finished, the engine's on top. */
	struct gpucrypt_sums sums;
	__u32 cookie;
	__u32 offset;	/* into the ring's data */
	__u32 length;
	__u32 result_offset;	/* into its own data */
	__u32 result_length;
	__u16 next_free;
	bool awaited;	/* published, and no completion taken yet */
};

/* Each has a bit for each sector. */
struct gpucrypt_page {
	__u8 used;	/* it belongs to a request now */
	__u8 dirty;	/* it may not be zero */
};

struct gpucrypt_ring {
	/* In the arena. */
	struct gpucrypt_ring_front *front;
	struct gpucrypt_descriptor *descriptors;
	__u64 *completions;
	struct gpucrypt_sums *sums;
	__u8 *data;

	__u64 data_offset;
	__u32 depth;
	__u32 tail;
	__u32 head;
	__u32 reserved_bytes;
	__u32 reserved_slots;
	__u32 early;		/* the bits that are set in @early_map */
	__u32 free_slot;
	__u32 shared_page;	/* where the next small request goes, if it fits */
	__u32 shared_sectors;	/* how much of that page has been handed out */
	struct gpucrypt_slot *slots;
	__u64 free_map[GPUCRYPT_MAX_DEPTH / 64];
	__u64 early_map[GPUCRYPT_MAX_DEPTH / 64];	/* entries that finished out of turn */
	struct gpucrypt_page pages[GPUCRYPT_MAX_DEPTH];
};

enum {
	GPUCRYPT_RING_NONE = -1,	/* no room, or no completion yet */
	GPUCRYPT_RING_FAULT = -2,	/* the worker failed a request or broke the protocol */
	GPUCRYPT_RING_WRONG = -3,	/* a result failed its check */
};

/* @slots has ring_depth zeroed elements, and the arena is clear. */
static inline void gpucrypt_ring_init(struct gpucrypt_ring *ring, __u8 *arena,
				      const struct gpucrypt_geometry *geometry, __u32 index,
				      struct gpucrypt_slot *slots)
{
	const struct gpucrypt_layout layout = gpucrypt_layout_of(geometry);
	__u8 *start = arena + layout.rings + index * layout.ring_stride;
	__u32 i;

	memset(ring, 0, sizeof(*ring));
	ring->depth = geometry->ring_depth;
	ring->front = (struct gpucrypt_ring_front *)start;
	ring->descriptors = (struct gpucrypt_descriptor *)(start + layout.descriptors);
	ring->completions = (__u64 *)(start + layout.completions);
	ring->sums = (struct gpucrypt_sums *)(start + layout.sums);
	ring->data_offset = layout.data + (__u64)index * ring->depth * GPUCRYPT_PAGE;
	ring->data = arena + ring->data_offset;
	ring->slots = slots;
	ring->shared_page = GPUCRYPT_NO_PAGE;
	for (i = 0; i < ring->depth; i++) {
		ring->free_map[i / 64] |= 1ULL << (i % 64);
		slots[i].next_free = i + 1;
	}
}

static inline __u32 gpucrypt_sectors_for(__u32 length)
{
	return (length + GPUCRYPT_SECTOR - 1) / GPUCRYPT_SECTOR;
}

static inline __u32 gpucrypt_pages_for(__u32 length)
{
	return (length + GPUCRYPT_PAGE - 1) / GPUCRYPT_PAGE;
}

/* A named service's result follows its input, in the same run of the ring's data. */
static inline __u64 gpucrypt_result_offset(__u32 input_length)
{
	return gpucrypt_round_up(input_length, GPUCRYPT_SECTOR);
}

/* Whether a request of this length can ever go through the ring. */
static inline bool gpucrypt_ring_fits(const struct gpucrypt_ring *ring, __u32 length)
{
	return length && length <= GPUCRYPT_MAX_REQUEST &&
	       gpucrypt_pages_for(length) <= ring->depth;
}

static inline __u8 *gpucrypt_ring_data(const struct gpucrypt_ring *ring, __u32 tag)
{
	return ring->data + ring->slots[tag].offset;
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

/* Returns the first sector of room for so many, or GPUCRYPT_RING_NONE. */
static inline int gpucrypt_ring_find_room(struct gpucrypt_ring *ring, __u32 sectors)
{
	const bool small = sectors <= GPUCRYPT_SECTORS_PER_PAGE / 2;
	int page;

	if (small && ring->shared_page != GPUCRYPT_NO_PAGE &&
	    ring->shared_sectors + sectors <= GPUCRYPT_SECTORS_PER_PAGE) {
		ring->shared_sectors += sectors;
		return (int)(ring->shared_page * GPUCRYPT_SECTORS_PER_PAGE + ring->shared_sectors -
			     sectors);
	}
	page = gpucrypt_ring_find_run(ring, gpucrypt_pages_for(sectors * GPUCRYPT_SECTOR));
	if (page < 0)
		return page;
	if (small) {
		ring->shared_page = page;
		ring->shared_sectors = sectors;
	}
	return page * (int)GPUCRYPT_SECTORS_PER_PAGE;
}

static inline void gpucrypt_ring_mark(struct gpucrypt_ring *ring, const struct gpucrypt_slot *slot,
				      bool used)
{
	__u32 page = slot->offset / GPUCRYPT_PAGE, left = gpucrypt_sectors_for(slot->length);
	const __u32 shift = slot->offset % GPUCRYPT_PAGE / GPUCRYPT_SECTOR;

	for (; left; page++) {
		const __u32 here = gpucrypt_min(left, GPUCRYPT_SECTORS_PER_PAGE);
		const __u8 bits = ((1U << here) - 1) << shift;
		struct gpucrypt_page *state = &ring->pages[page];

		left -= here;
		state->used ^= bits;
		state->dirty |= bits;
		if (used) {
			ring->free_map[page / 64] &= ~(1ULL << (page % 64));
		} else if (!state->used) {
			ring->free_map[page / 64] |= 1ULL << (page % 64);
			if (page == ring->shared_page)
				ring->shared_page = GPUCRYPT_NO_PAGE;
		}
	}
}

/* Returns a tag or GPUCRYPT_RING_NONE. @length must fit the ring. */
static inline int gpucrypt_ring_reserve(struct gpucrypt_ring *ring, __u32 length)
{
	const __u32 tag = ring->free_slot, sectors = gpucrypt_sectors_for(length);
	const bool has_entry = ring->reserved_slots + ring->early < ring->depth;
	const int first = has_entry ? gpucrypt_ring_find_room(ring, sectors) : -1;
	struct gpucrypt_slot *slot = &ring->slots[tag];

	if (first < 0)
		return GPUCRYPT_RING_NONE;
	ring->free_slot = slot->next_free;
	ring->reserved_slots++;
	slot->offset = first * GPUCRYPT_SECTOR;
	slot->length = length;
	gpucrypt_ring_mark(ring, slot, true);
	/* A scrub leaves this sector alone, so what an earlier request left there must go now. */
	if (length % GPUCRYPT_SECTOR)
		memset(ring->data + slot->offset + length, 0, sectors * GPUCRYPT_SECTOR - length);
	gpucrypt_store(&ring->reserved_bytes, ring->reserved_bytes + length);
	return (int)tag;
}

/* Its sums are of plaintext, and its seed is of a key. */
static inline void gpucrypt_slot_forget(struct gpucrypt_slot *slot)
{
	slot->seed = 0;
	slot->sums.input = 0;
	slot->sums.result = 0;
}

static inline void gpucrypt_ring_release(struct gpucrypt_ring *ring, __u32 tag)
{
	struct gpucrypt_slot *slot = &ring->slots[tag];

	gpucrypt_slot_forget(slot);
	gpucrypt_ring_mark(ring, slot, false);
	slot->next_free = ring->free_slot;
	ring->free_slot = tag;
	ring->reserved_slots--;
	gpucrypt_store(&ring->reserved_bytes, ring->reserved_bytes - slot->length);
}

static inline void gpucrypt_ring_preview(struct gpucrypt_ring *ring,
					 const struct gpucrypt_descriptor *request)
{
	__u32 words[GPUCRYPT_PREVIEW_WORDS], i;

	memcpy(words, request, sizeof(words));
	for (i = 0; i < GPUCRYPT_PREVIEW_WORDS; i++)
		gpucrypt_store(&ring->front->preview[i], (__u64)ring->tail << 32 | words[i]);
}

static inline __u64 gpucrypt_descriptor_sum(const struct gpucrypt_descriptor *request)
{
	__u64 iv[2];

	memcpy(iv, request->iv, sizeof(iv));
	return gpucrypt_request_sum(iv[0], iv[1], request->cookie, request->length,
				    request->op == GPUCRYPT_OP_SERVICE ? request->result_length :
									 request->sector_shift);
}

/*
 * Queues a reserved request for the next flush. @request has the op, the key, the IV and
 * the input's length. A cipher works in place.
 */
static inline void gpucrypt_ring_stage(struct gpucrypt_ring *ring, __u32 tag,
				       struct gpucrypt_descriptor *request)
{
	request->tag = tag;
	request->cookie = ring->tail;
	request->src = ring->data_offset + ring->slots[tag].offset;
	request->dst = request->src;
	ring->slots[tag].result_length = request->length;
	if (request->op == GPUCRYPT_OP_SERVICE) {
		request->dst += gpucrypt_result_offset(request->length);
		request->result_length = ring->slots[tag].length - (request->dst - request->src);
		ring->slots[tag].result_length = request->result_length;
	}
	ring->slots[tag].result_offset = request->dst - request->src;
	ring->slots[tag].sums.result = gpucrypt_descriptor_sum(request);
	ring->slots[tag].sums.input ^= ring->slots[tag].sums.result;
	ring->slots[tag].cookie = ring->tail;
	ring->slots[tag].awaited = true;
	ring->descriptors[ring->tail & (ring->depth - 1)] = *request;
	gpucrypt_store(&ring->tail, ring->tail + 1);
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

static inline __u64 gpucrypt_ring_word_at(const struct gpucrypt_ring *ring, __u32 position)
{
	/* The completion before the result and its sums. Pairs with the engine's release. */
	return gpucrypt_load_acquire(&ring->completions[position & (ring->depth - 1)]);
}

/* GPUCRYPT_LAP, without a division. */
static inline bool gpucrypt_ring_is_due(const struct gpucrypt_ring *ring, __u32 position,
					__u64 word)
{
	return word >> GPUCRYPT_CQE_LAP_SHIFT ==
	       (__u8)((position >> gpucrypt_lowest_bit(ring->depth)) + 1);
}

/* Anyone may call this at any time, as a hint. */
static inline bool gpucrypt_ring_ready(const struct gpucrypt_ring *ring)
{
	const __u32 head = gpucrypt_load(&ring->head);

	return gpucrypt_ring_is_due(ring, head, gpucrypt_ring_word_at(ring, head));
}

/* Likewise: whether a sixteenth of what is in flight has finished, which makes a fair batch. */
static inline bool gpucrypt_ring_batch_ready(const struct gpucrypt_ring *ring)
{
	const __u32 head = gpucrypt_load(&ring->head);
	const __u32 last = head + (gpucrypt_load(&ring->tail) - head) / 16;

	/* Completions can appear out of order. */
	return gpucrypt_ring_ready(ring) &&
	       gpucrypt_ring_is_due(ring, last, gpucrypt_ring_word_at(ring, last));
}

/* Notes that a descriptor has finished, and frees the entries that are now due. */
static inline void gpucrypt_ring_retire(struct gpucrypt_ring *ring, __u32 position)
{
	const __u32 mask = ring->depth - 1;
	__u32 oldest = (ring->head - ring->early) & mask;

	ring->early_map[(position & mask) / 64] |= 1ULL << ((position & mask) % 64);
	for (ring->early++; ring->early_map[oldest / 64] >> (oldest % 64) & 1; ring->early--) {
		ring->early_map[oldest / 64] &= ~(1ULL << (oldest % 64));
		oldest = (oldest + 1) & mask;
	}
}

/* Returns the tag of a finished request, which stays reserved, or a GPUCRYPT_RING_ code. */
static inline int gpucrypt_ring_take(struct gpucrypt_ring *ring)
{
	const __u64 word = gpucrypt_ring_word_at(ring, ring->head);
	const __u16 tag = (__u16)(word >> GPUCRYPT_CQE_TAG_SHIFT);
	struct gpucrypt_sums *sums = &ring->sums[ring->head & (ring->depth - 1)];

	if (!gpucrypt_ring_is_due(ring, ring->head, word))
		return GPUCRYPT_RING_NONE;
	if ((__u8)(word >> GPUCRYPT_CQE_STATUS_SHIFT) != GPUCRYPT_STATUS_OK ||
	    tag >= ring->depth || !ring->slots[tag].awaited ||
	    ring->slots[tag].cookie != (__u32)word)
		return GPUCRYPT_RING_FAULT;
	ring->slots[tag].awaited = false;
	ring->slots[tag].sums.input ^= gpucrypt_load(&sums->input);
	ring->slots[tag].sums.result ^= gpucrypt_load(&sums->result);
	gpucrypt_store(&sums->input, 0);
	gpucrypt_store(&sums->result, 0);
	gpucrypt_ring_retire(ring, ring->slots[tag].cookie);
	gpucrypt_store(&ring->head, ring->head + 1);
	return tag;
}

/* Clears what earlier requests left in a page, and nothing that is in flight. */
static inline void gpucrypt_ring_scrub(struct gpucrypt_ring *ring, __u32 page)
{
	struct gpucrypt_page *state = &ring->pages[page];
	__u32 stale = state->dirty & ~state->used;

	for (; stale; stale &= stale - 1)
		memset(ring->data + (__u64)page * GPUCRYPT_PAGE +
		       (__u64)gpucrypt_lowest_bit(stale) * GPUCRYPT_SECTOR, 0, GPUCRYPT_SECTOR);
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
