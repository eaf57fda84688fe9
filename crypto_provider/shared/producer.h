/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Sends transfers through a ring, and collects and checks them. The module, the
 * loopback and `gpucrypt bench` all use this, each with hooks of its own, which
 * the compiler inlines. The caller serialises all calls on a producer.
 *
 * Sectors that follow each other with one key and operation go as a run. That takes
 * one slot, one descriptor, one pair of sums and one completion.
 */
#ifndef GPUCRYPT_PRODUCER_H
#define GPUCRYPT_PRODUCER_H

#include "ring.h"

/* One call handles no more than this in each direction, give or take a run. */
#define GPUCRYPT_BATCH_SLOTS	64U
#define GPUCRYPT_BATCH_BYTES	(128U * 1024U)

#define GPUCRYPT_RUN_TRANSFERS	16U

/* The transport's part of a request. */
struct gpucrypt_transfer {
	struct gpucrypt_transfer *next;
	/* Those with the same value have one key and operation, which has runs. Else it is NULL. */
	const void *kin;
	__u8 iv[GPUCRYPT_IV_BYTES];	/* or a named service's parameters */
	__u32 length;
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
	/*
	 * Fills in the operation and the key of a run that starts with @first, and for a named
	 * service the input's length. With false it takes the run back.
	 */
	bool (*describe)(void *owner, struct gpucrypt_transfer *first, struct gpucrypt_order *order);
	/* Returns the input in one piece: where it lies, or gathered in @scratch. */
	const __u8 *(*input)(void *owner, struct gpucrypt_transfer *transfer, __u8 *scratch);
	/*
	 * Gives the transfer back. @data has passed the check, and a named service's result is at
	 * its offset there.
	 */
	void (*copy_out)(void *owner, struct gpucrypt_transfer *transfer, const __u8 *data);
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

/*
 * How much of transfers of this length is worth sending together. Short runs bring the first
 * results sooner, and long ones cost less. Anyone may call this, as a hint.
 */
static inline __u32 gpucrypt_run_bytes(const struct gpucrypt_ring *ring, __u32 length)
{
	const __u32 most = gpucrypt_load(&ring->reserved_bytes) < 192 * 1024 ? 8 * 1024 : 64 * 1024;

	return gpucrypt_min(most, GPUCRYPT_RUN_TRANSFERS * length);
}

/* Finds the run that @first starts, and returns how many it has. */
static inline __u32 gpucrypt_find_run(const struct gpucrypt_ring *ring,
				      struct gpucrypt_transfer *first, struct gpucrypt_transfers *run)
{
	const __u32 length = first->length;
	/* Half a ring leaves room for the IVs. */
	const __u32 most = gpucrypt_min(gpucrypt_run_bytes(ring, length),
					ring->depth * (GPUCRYPT_PAGE / 2));
	struct gpucrypt_transfer *last = first;
	__u32 count = 1;

	if (first->kin && length >= GPUCRYPT_SECTOR && length <= GPUCRYPT_PAGE &&
	    !(length & (length - 1)))
		for (; (count + 1) * length <= most && last->next && last->next->kin == first->kin &&
		       last->next->length == length; count++)
			last = last->next;
	run->first = first;
	run->last = last;
	return count;
}

/* Copies in a slot's transfers, with their IVs if they are a run, and completes @request. */
static __always_inline void gpucrypt_producer_fill(struct gpucrypt_producer *producer,
						   const struct gpucrypt_hooks *hooks, void *owner,
						   __u32 tag, __u32 count,
						   struct gpucrypt_descriptor *request)
{
	struct gpucrypt_slot *slot = &producer->ring.slots[tag];
	struct gpucrypt_transfer *transfer = slot->transfers.first;
	__u8 *data = gpucrypt_ring_data(&producer->ring, tag);
	const __u32 length = request->op == GPUCRYPT_OP_SERVICE ? request->length : transfer->length;
	__u8 *iv_out = count > 1 ? data + (__u64)count * length : request->iv;
	__u64 iv[2], seed, sum = 0;
	__u32 at;

	request->length = count * length;
	request->sector_shift = count > 1 ? gpucrypt_lowest_bit(length) : 0;
	producer->scratch_used = gpucrypt_max(producer->scratch_used, count * transfer->length);
	for (at = 0; transfer; transfer = transfer->next, at += length, iv_out += sizeof(iv)) {
		__builtin_memcpy(iv, transfer->iv, sizeof(iv));
		__builtin_memcpy(iv_out, iv, sizeof(iv));
		seed = slot->seed + (count > 1 ? gpucrypt_iv_seed(iv[0], iv[1]) : 0);
		if (hooks->bare)
			hooks->input(owner, transfer, data + at);
		else
			sum ^= gpucrypt_copy_and_sum(seed, at / 16, data + at,
						     hooks->input(owner, transfer, producer->scratch),
						     length);
	}
	slot->sums.input = sum;
}

/*
 * Copies in a batch of the waiting transfers, and publishes them together. Returns
 * how many. If any, follow it with gpucrypt_worker_needs_waking().
 */
static __always_inline __u32 gpucrypt_producer_send(struct gpucrypt_producer *producer,
						    const struct gpucrypt_hooks *hooks, void *owner)
{
	struct gpucrypt_ring *ring = &producer->ring;
	__u32 sent = 0, slots = 0, bytes = 0;

	while (producer->waiting.first && slots < GPUCRYPT_BATCH_SLOTS &&
	       bytes < GPUCRYPT_BATCH_BYTES) {
		struct gpucrypt_order order = {};
		struct gpucrypt_transfers run;
		const __u32 count = gpucrypt_find_run(ring, producer->waiting.first, &run);
		const __u32 room = count * (run.first->length + (count > 1 ? GPUCRYPT_IV_BYTES : 0));
		const int tag = gpucrypt_ring_reserve(ring, room);

		if (tag < 0)
			break;
		producer->waiting.first = run.last->next;
		run.last->next = NULL;
		if (!hooks->describe(owner, run.first, &order)) {
			gpucrypt_ring_release(ring, tag);
			continue;
		}
		ring->slots[tag].transfers = run;
		ring->slots[tag].seed = gpucrypt_seed(order.key_sum, order.descriptor.op);
		gpucrypt_producer_fill(producer, hooks, owner, tag, count, &order.descriptor);
		gpucrypt_ring_stage(ring, tag, &order.descriptor);
		sent += count;
		slots++;
		bytes += room;
	}
	if (sent)
		gpucrypt_ring_flush(ring);
	return sent;
}

/* Brings a finished slot's result into the scratch buffer. Returns the check that it failed. */
static inline enum gpucrypt_check gpucrypt_producer_check(struct gpucrypt_producer *producer,
							  __u32 tag)
{
	const struct gpucrypt_slot *slot = &producer->ring.slots[tag];
	const __u32 offset = slot->result_offset;

	if (slot->sums.input)
		return GPUCRYPT_CHECK_INPUT;
	producer->scratch_used = gpucrypt_max(producer->scratch_used, offset + slot->result_length);
	if (slot->sums.result !=
	    gpucrypt_copy_and_sum(slot->seed, 0, producer->scratch + offset,
				  gpucrypt_ring_data(&producer->ring, tag) + offset,
				  slot->result_length))
		return GPUCRYPT_CHECK_RESULT;
	return GPUCRYPT_CHECK_NONE;
}

/* Gives a finished slot's transfers their results, if those pass. Returns how many, or zero. */
static __always_inline __u32 gpucrypt_producer_deliver(struct gpucrypt_producer *producer,
						       const struct gpucrypt_hooks *hooks,
						       void *owner, __u32 tag)
{
	struct gpucrypt_slot *slot = &producer->ring.slots[tag];
	struct gpucrypt_transfer *transfer = slot->transfers.first, *next;
	const __u8 *data = hooks->bare ? gpucrypt_ring_data(&producer->ring, tag) : producer->scratch;
	const __u32 length = transfer->length;
	__u32 count = 0;

	producer->failed_check = hooks->bare ? GPUCRYPT_CHECK_NONE :
					       gpucrypt_producer_check(producer, tag);
	if (producer->failed_check) {
		producer->failed = transfer;
		return 0;
	}
	slot->transfers.first = NULL;
	for (; transfer; transfer = next, data += length, count++) {
		next = transfer->next;
		hooks->copy_out(owner, transfer, data);
	}
	gpucrypt_ring_release(&producer->ring, tag);
	return count;
}

/*
 * Copies out a batch of results. Returns how many transfers, or GPUCRYPT_RING_FAULT or
 * GPUCRYPT_RING_WRONG. After those the ring is of no more use, and the transfers that
 * were not given back are untouched, and still in their slots.
 */
static __always_inline int gpucrypt_producer_collect(struct gpucrypt_producer *producer,
						     const struct gpucrypt_hooks *hooks, void *owner)
{
	struct gpucrypt_ring *ring = &producer->ring;
	__u16 tags[GPUCRYPT_BATCH_SLOTS];
	__u32 slots = 0, bytes = 0, count, i;
	int tag = 0, total = 0;

	while (slots < GPUCRYPT_BATCH_SLOTS && bytes < GPUCRYPT_BATCH_BYTES &&
	       (tag = gpucrypt_ring_take(ring)) >= 0) {
		tags[slots++] = tag;
		bytes += ring->slots[tag].length;
	}
	if (tag == GPUCRYPT_RING_FAULT)
		return tag;

	for (i = 0; i < slots; i++) {
		if (!hooks->bare && i + 1 < slots) {
			const struct gpucrypt_slot *next = &ring->slots[tags[i + 1]];

			gpucrypt_prefetch(ring->data + next->offset + next->result_offset,
					  next->result_length);
		}
		count = gpucrypt_producer_deliver(producer, hooks, owner, tags[i]);
		if (!count)
			return GPUCRYPT_RING_WRONG;
		total += (int)count;
	}
	return total;
}

/* A GPU cannot interrupt a producer. That spins for one round trip, and else looks at intervals. */
#define GPUCRYPT_SPIN_NS	60000
#define GPUCRYPT_POLL_NS	100000

/* With this much in flight, the GPU has work for an interval. Anyone may call this, as a hint. */
static inline bool gpucrypt_ring_is_deep(const struct gpucrypt_ring *ring)
{
	return gpucrypt_load(&ring->reserved_bytes) >= 384 * 1024;
}

#endif /* GPUCRYPT_PRODUCER_H */
