/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Sends transfers through a ring, and collects and checks them. The module, the
 * loopback and `gpucrypt bench` all use this, each with hooks of its own, which
 * the compiler inlines. The caller serialises all calls on a producer.
 */
#ifndef GPUCRYPT_PRODUCER_H
#define GPUCRYPT_PRODUCER_H

#include "policy.h"
#include "ring.h"

/* One call handles no more than this in each direction, give or take a transfer. */
#define GPUCRYPT_BATCH_TRANSFERS	64U
#define GPUCRYPT_BATCH_BYTES		(128U * 1024U)

/* The transport's part of a request. */
struct gpucrypt_transfer {
	struct gpucrypt_transfer *next;
	struct gpucrypt_flow *flow;	/* if the policy is keeping an account of it */
	__u32 length;
	__u32 copy_in_ns;		/* if its copies are being timed */
};

/* First in, first out. All zeros is an empty list. */
struct gpucrypt_transfers {
	struct gpucrypt_transfer *first;
	struct gpucrypt_transfer *last;
};

struct gpucrypt_producer {
	struct gpucrypt_transfers waiting;	/* for the next gpucrypt_producer_send() */
	/*
	 * Private room for the longest transfer. A result is summed on its way here, and
	 * delivered from here, so a later change in the arena cannot get past the check.
	 */
	__u8 *scratch;
	__u32 scratch_used;	/* how much of it may hold data */
	/* After GPUCRYPT_RING_WRONG. */
	enum gpucrypt_check failed_check;
	struct gpucrypt_transfer *failed;
	struct gpucrypt_ring ring;
};

struct gpucrypt_order {
	struct gpucrypt_descriptor descriptor;
	__u64 key_sum;
};

struct gpucrypt_hooks {
	/* Fills in the operation, key and IV, or takes the transfer back with false. */
	bool (*describe)(void *owner, struct gpucrypt_transfer *transfer,
			 struct gpucrypt_order *order);
	/* Starts to fetch the input, while the transfer before it is being copied. */
	void (*fetch_ahead)(struct gpucrypt_transfer *transfer);
	/* Returns the input in one piece: where it lies, or gathered in @scratch. */
	const __u8 *(*input)(void *owner, struct gpucrypt_transfer *transfer, __u8 *scratch);
	/* @data has passed the check. A named service's result is at its offset there. */
	void (*copy_out)(void *owner, struct gpucrypt_transfer *transfer, const __u8 *data);
	__u64 (*now_ns)(void);
	/*
	 * For a benchmark of the engine alone. The hooks get the ring's own pages, and
	 * the producer does not read them. So it copies nothing, and cannot check.
	 */
	bool bare;
};

static inline __u32 gpucrypt_scratch_bytes(__u32 ring_depth)
{
	return gpucrypt_min(GPUCRYPT_MAX_REQUEST, ring_depth * GPUCRYPT_PAGE);
}

static inline void gpucrypt_transfers_join(struct gpucrypt_transfers *list,
					   struct gpucrypt_transfers more)
{
	if (!more.first)
		return;
	if (list->first)
		list->last->next = more.first;
	else
		list->first = more.first;
	list->last = more.last;
}

static inline void gpucrypt_transfers_add(struct gpucrypt_transfers *list,
					  struct gpucrypt_transfer *transfer)
{
	const struct gpucrypt_transfers one = { transfer, transfer };

	transfer->next = NULL;
	gpucrypt_transfers_join(list, one);
}

static inline void gpucrypt_producer_use_scratch(struct gpucrypt_producer *producer, __u32 length)
{
	if (producer->scratch_used < length)
		producer->scratch_used = length;
}

static __always_inline void gpucrypt_producer_fill(struct gpucrypt_producer *producer,
						   const struct gpucrypt_hooks *hooks, void *owner,
						   __u32 tag, __u32 input_length)
{
	struct gpucrypt_slot *slot = &producer->ring.slots[tag];
	struct gpucrypt_transfer *transfer = slot->transfer;
	__u8 *data = gpucrypt_ring_data(&producer->ring, tag);
	struct gpucrypt_flow *flow = transfer->flow;
	__u64 start = 0;

	if (flow) {
		gpucrypt_flow_sent(flow, transfer->length, flow->in_flight ? 0 : hooks->now_ns());
		start = gpucrypt_cost_due(&flow->copies) ? hooks->now_ns() : 0;
	}
	gpucrypt_producer_use_scratch(producer, transfer->length);
	if (hooks->bare)
		hooks->input(owner, transfer, data);
	else
		slot->sums.input = gpucrypt_copy_and_sum(slot->seed, data,
							 hooks->input(owner, transfer, producer->scratch),
							 input_length);
	transfer->copy_in_ns = start ? hooks->now_ns() - start + 1 : 0;
}

/* Brings a finished transfer's result into the scratch buffer. Returns the check that it failed. */
static inline enum gpucrypt_check gpucrypt_producer_check(struct gpucrypt_producer *producer,
							  __u32 tag)
{
	const struct gpucrypt_slot *slot = &producer->ring.slots[tag];
	const __u32 offset = slot->result_offset;

	if (slot->sums.input)
		return GPUCRYPT_CHECK_INPUT;
	gpucrypt_producer_use_scratch(producer, slot->length);
	if (slot->sums.result !=
	    gpucrypt_copy_and_sum(slot->seed, producer->scratch + offset,
				  gpucrypt_ring_data(&producer->ring, tag) + offset,
				  slot->length - offset))
		return GPUCRYPT_CHECK_RESULT;
	return GPUCRYPT_CHECK_NONE;
}

/* Gives a finished transfer its result, if that passes. @next is the tag that will follow. */
static __always_inline bool gpucrypt_producer_deliver(struct gpucrypt_producer *producer,
						      const struct gpucrypt_hooks *hooks,
						      void *owner, __u32 tag, __u32 next)
{
	const struct gpucrypt_ring *ring = &producer->ring;
	const struct gpucrypt_slot *upcoming = &ring->slots[next];
	struct gpucrypt_transfer *transfer = ring->slots[tag].transfer;
	const __u64 start = transfer->copy_in_ns ? hooks->now_ns() : 0;

	if (!hooks->bare) {
		gpucrypt_prefetch(gpucrypt_ring_data(ring, next) + upcoming->result_offset,
				  upcoming->length - upcoming->result_offset);
		producer->failed_check = gpucrypt_producer_check(producer, tag);
		if (producer->failed_check) {
			producer->failed = transfer;
			return false;
		}
	}
	hooks->copy_out(owner, transfer,
			hooks->bare ? gpucrypt_ring_data(ring, tag) : producer->scratch);
	if (start)
		gpucrypt_cost_sample(&transfer->flow->copies, transfer->length,
				     transfer->copy_in_ns + hooks->now_ns() - start);
	return true;
}

/*
 * Copies in a batch of the waiting transfers, and publishes them together.
 * Returns how many. If any, follow it with gpucrypt_worker_needs_waking().
 */
static __always_inline __u32 gpucrypt_producer_send(struct gpucrypt_producer *producer,
						    const struct gpucrypt_hooks *hooks, void *owner)
{
	struct gpucrypt_ring *ring = &producer->ring;
	__u32 count = 0, bytes = 0;

	while (producer->waiting.first && count < GPUCRYPT_BATCH_TRANSFERS &&
	       bytes < GPUCRYPT_BATCH_BYTES) {
		struct gpucrypt_transfer *transfer = producer->waiting.first;
		struct gpucrypt_transfer *next = transfer->next;
		const int tag = gpucrypt_ring_reserve(ring, transfer->length);
		struct gpucrypt_order order = {};

		if (tag < 0)
			break;
		producer->waiting.first = next;
		if (!hooks->describe(owner, transfer, &order)) {
			gpucrypt_ring_release(ring, tag);
			continue;
		}
		if (!count)
			hooks->fetch_ahead(transfer);
		if (next)
			hooks->fetch_ahead(next);
		ring->slots[tag].transfer = transfer;
		ring->slots[tag].seed = gpucrypt_seed(order.key_sum, order.descriptor.op);
		gpucrypt_producer_fill(producer, hooks, owner, tag,
				       order.descriptor.op == GPUCRYPT_OP_SERVICE ?
				       order.descriptor.length : transfer->length);
		gpucrypt_ring_stage(ring, tag, &order.descriptor);
		bytes += transfer->length;
		count++;
	}
	if (count)
		gpucrypt_ring_flush(ring);
	return count;
}

/*
 * Copies out a batch of results, and adds their transfers to @done. Returns how many, or
 * GPUCRYPT_RING_FAULT or GPUCRYPT_RING_WRONG. After those the ring is of no more use, and the
 * transfers that are not in @done are untouched, and still in their slots.
 */
static __always_inline int gpucrypt_producer_collect(struct gpucrypt_producer *producer,
						     const struct gpucrypt_hooks *hooks,
						     void *owner, struct gpucrypt_transfers *done)
{
	struct gpucrypt_ring *ring = &producer->ring;
	__u16 tags[GPUCRYPT_BATCH_TRANSFERS];
	__u32 count = 0, bytes = 0, passed = 0, i;
	__u64 now = 0;
	int tag = 0;

	while (count < GPUCRYPT_BATCH_TRANSFERS && bytes < GPUCRYPT_BATCH_BYTES &&
	       (tag = gpucrypt_ring_take(ring)) >= 0) {
		tags[count++] = tag;
		bytes += ring->slots[tag].length;
	}
	if (tag == GPUCRYPT_RING_FAULT)
		return tag;

	while (passed < count &&
	       gpucrypt_producer_deliver(producer, hooks, owner, tags[passed],
					 tags[gpucrypt_min(passed + 1, count - 1)]))
		passed++;
	for (i = 0; i < passed; i++) {
		struct gpucrypt_transfer *transfer = ring->slots[tags[i]].transfer;

		ring->slots[tags[i]].transfer = NULL;
		gpucrypt_ring_release(ring, tags[i]);
		if (transfer->flow) {
			now = now ? now : hooks->now_ns();
			gpucrypt_flow_finished(transfer->flow, transfer->length, now);
		}
		gpucrypt_transfers_add(done, transfer);
	}
	return passed == count ? (int)count : GPUCRYPT_RING_WRONG;
}

/*
 * A GPU cannot interrupt a producer, so that polls for results: briefly in a loop,
 * and then with ever longer naps. The loop covers the round trip of 16 KiB.
 */
#define GPUCRYPT_SPIN_NS	25000
#define GPUCRYPT_MIN_NAP_US	20U
#define GPUCRYPT_MAX_NAP_US	1000U
/* A ring moves under 4 KiB a microsecond, so a nap at this rate leaves it most of its work. */
#define GPUCRYPT_BYTES_PER_NAP_US	16384U

/* Returns the next nap, or zero to spin instead. Clear @state whenever results arrive. */
static inline __u32 gpucrypt_next_nap_us(const struct gpucrypt_ring *ring, __u32 *state)
{
	const __u32 affordable = gpucrypt_load(&ring->reserved_bytes) / GPUCRYPT_BYTES_PER_NAP_US;
	const __u32 nap = *state || affordable < GPUCRYPT_MIN_NAP_US ? *state : affordable;
	const __u32 longer = nap ? nap + nap / 2 : GPUCRYPT_MIN_NAP_US;

	*state = longer < GPUCRYPT_MAX_NAP_US ? longer : GPUCRYPT_MAX_NAP_US;
	return nap;
}

#endif /* GPUCRYPT_PRODUCER_H */
