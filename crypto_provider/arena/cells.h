/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The sender's side of one ring: fills cells, and takes results that pass their check. The
 * module and the worker's self-test both compile this file. It has no locks.
 */
#ifndef GPUCRYPT_CELLS_H
#define GPUCRYPT_CELLS_H

#include "row_copy.h"

/* The most cells that a ring has in flight or waiting to be taken. */
#define GPUCRYPT_WINDOW	64U

/* What was sent in a row. It lies outside the arena. */
struct gpucrypt_note {
	__u64 seed;
	__u64 sum;
};

struct gpucrypt_cells {
	__u32 *shared_tail;
	struct gpucrypt_order *orders;
	struct gpucrypt_receipt *receipts;
	__u8 *data;
	struct gpucrypt_note *notes;	/* GPUCRYPT_ROWS for each cell */
	__u32 depth;
	__u32 head;	/* the engine has finished with all before this one */
	__u32 tail;	/* the one that is being filled */

	/* For the cells to come. Its length is what the cell at @tail has so far. */
	struct gpucrypt_heading heading;
	__u64 key_sum;
};

/* What has become of a cell. The last two are faults. */
enum gpucrypt_progress {
	GPUCRYPT_CELL_DONE,
	GPUCRYPT_CELL_PENDING,
	GPUCRYPT_CELL_REFUSED,
	GPUCRYPT_CELL_BROKEN,
};

/* The arena must be clear, and its engine stopped. */
static inline void gpucrypt_cells_init(struct gpucrypt_cells *cells, __u8 *arena,
				       const struct gpucrypt_geometry *geometry, __u32 index,
				       struct gpucrypt_note *notes)
{
	const struct gpucrypt_layout layout = gpucrypt_layout_of(geometry);
	__u8 *ring = arena + layout.rings + index * layout.ring_stride;
	__u32 i;

	memset(cells, 0, sizeof(*cells));
	cells->shared_tail = (__u32 *)ring;
	cells->orders = (struct gpucrypt_order *)(ring + layout.orders);
	cells->receipts = (struct gpucrypt_receipt *)(ring + layout.receipts);
	cells->data = arena + layout.data + (__u64)index * geometry->ring_depth * GPUCRYPT_PAGE;
	cells->notes = notes;
	cells->depth = geometry->ring_depth;
	for (i = 0; i < cells->depth; i++)
		gpucrypt_store(&cells->receipts[i].word, (__u64)(i + 1 - cells->depth));
}

static inline unsigned long gpucrypt_cells_place(const struct gpucrypt_cells *cells, __u32 number)
{
	return number & (cells->depth - 1);
}

static inline __u8 *gpucrypt_cells_page(const struct gpucrypt_cells *cells, __u32 number)
{
	return cells->data + gpucrypt_cells_place(cells, number) * GPUCRYPT_PAGE;
}

static inline struct gpucrypt_note *gpucrypt_cells_notes(const struct gpucrypt_cells *cells,
							 __u32 number)
{
	return cells->notes + gpucrypt_cells_place(cells, number) * GPUCRYPT_ROWS;
}

static inline struct gpucrypt_receipt *gpucrypt_cells_receipt(const struct gpucrypt_cells *cells,
							      __u32 number)
{
	return &cells->receipts[gpucrypt_cells_place(cells, number)];
}

static inline void gpucrypt_cells_prefetch_receipt(const struct gpucrypt_cells *cells, __u32 number)
{
	const struct gpucrypt_receipt *receipt = gpucrypt_cells_receipt(cells, number);

	__builtin_prefetch(&receipt->sums[0]);
	__builtin_prefetch(&receipt->sums[GPUCRYPT_ROWS / 2]);
}

static inline enum gpucrypt_progress gpucrypt_cells_progress(const struct gpucrypt_cells *cells,
							     __u32 number)
{
	/* The word before the result and its sums. Pairs with the engine's write_receipt(). */
	const __u64 word = gpucrypt_load_acquire(&gpucrypt_cells_receipt(cells, number)->word);

	if ((__u32)word == number + 1)
		return word >> 32 ? GPUCRYPT_CELL_REFUSED : GPUCRYPT_CELL_DONE;
	return (__u32)word == number + 1 - cells->depth ? GPUCRYPT_CELL_PENDING :
							  GPUCRYPT_CELL_BROKEN;
}

/* Moves the head past the finished cells. Returns false if the engine has broken the protocol. */
static inline bool gpucrypt_cells_advance(struct gpucrypt_cells *cells)
{
	for (;; cells->head++) {
		const enum gpucrypt_progress progress = gpucrypt_cells_progress(cells, cells->head);

		if (progress == GPUCRYPT_CELL_PENDING)
			return true;
		if (progress == GPUCRYPT_CELL_BROKEN || cells->head == cells->tail)
			return false;
	}
}

static inline __u32 gpucrypt_cells_window(const struct gpucrypt_cells *cells)
{
	return gpucrypt_min(cells->depth, GPUCRYPT_WINDOW);
}

/* Whether another cell can be filled, if the results from number @wanted on are still needed. */
static inline bool gpucrypt_cells_have_room(const struct gpucrypt_cells *cells, __u32 wanted)
{
	return gpucrypt_max(cells->tail - cells->head, cells->tail - wanted) <
	       gpucrypt_cells_window(cells);
}

/* Adds to CTR's big-endian counter. */
static inline void gpucrypt_count_up(__u8 *counter, __u32 blocks)
{
	int i;

	for (i = GPUCRYPT_IV_BYTES - 1; i >= 0; i--) {
		blocks += counter[i];
		counter[i] = blocks;
		blocks >>= 8;
	}
}

/* Puts an IV in the order, and returns the note for that row, with its seed. */
static __always_inline struct gpucrypt_note *
gpucrypt_cells_start_row(struct gpucrypt_cells *cells, __u32 row, const __u64 iv[2], __u32 shape)
{
	struct gpucrypt_note *note = &gpucrypt_cells_notes(cells, cells->tail)[row];

	__builtin_memcpy(cells->orders[gpucrypt_cells_place(cells, cells->tail)].ivs[row], iv,
			 GPUCRYPT_IV_BYTES);
	note->seed = gpucrypt_seed(cells->key_sum, cells->heading.op, iv[0], iv[1], cells->tail,
				   shape);
	return note;
}

/*
 * Adds whole rows of one sector, which must fit, to the cell that is being filled. For XTS,
 * @offset rows of that sector came before. Other modes need the IV for these very rows.
 * @vectors and @coming are as for gpucrypt_copy_row().
 */
static __always_inline void gpucrypt_cells_add(struct gpucrypt_cells *cells, bool vectors,
					       const __u8 *data, __u32 length, const void *sector_iv,
					       __u32 offset, const __u8 *coming)
{
	struct gpucrypt_order *order = &cells->orders[gpucrypt_cells_place(cells, cells->tail)];
	const __u32 op = cells->heading.op;
	__u64 iv[2];
	__u32 at;

	__builtin_memcpy(iv, sector_iv, sizeof(iv));
	for (at = 0; at < length; at += GPUCRYPT_ROW) {
		const __u32 row = cells->heading.length / GPUCRYPT_ROW;
		__u8 *to = gpucrypt_cells_page(cells, cells->tail) + cells->heading.length;
		struct gpucrypt_note *note = gpucrypt_cells_start_row(cells, row, iv,
								      row + 256 * offset);

		order->offsets[row] = offset;
		note->sum = gpucrypt_copy_row(vectors, note->seed, to, data + at, coming + at);
		cells->heading.length += GPUCRYPT_ROW;
		if (op == GPUCRYPT_OP_CTR)
			gpucrypt_count_up((__u8 *)iv, GPUCRYPT_ROW / GPUCRYPT_IV_BYTES);
		else if (op == GPUCRYPT_OP_CBC_DECRYPT)	/* from the copy, as @data may change */
			__builtin_memcpy(iv, to + GPUCRYPT_ROW - sizeof(iv), sizeof(iv));
		else
			offset++;
	}
}

/* Sends the cell that is being filled. Follow the last with gpucrypt_worker_needs_waking(). */
static inline void gpucrypt_cells_send(struct gpucrypt_cells *cells)
{
	cells->orders[gpucrypt_cells_place(cells, cells->tail)].heading = cells->heading;
	cells->heading.length = 0;
	cells->tail++;
	/* The order, the data and the key before the tail. Pairs with the engine's dispatcher. */
	gpucrypt_store_release(cells->shared_tail, cells->tail);
}

/*
 * Whether a row's sums have arrived. They come sooner than the receipt's word, but with no fence
 * after the result. So until the word is there, a result that fails its check is only late.
 */
static inline bool gpucrypt_cells_has_sums(const struct gpucrypt_cells *cells, __u32 number,
					   __u32 row)
{
	return gpucrypt_load(&gpucrypt_cells_receipt(cells, number)->sums[row].input) ==
	       gpucrypt_cells_notes(cells, number)[row].sum;
}

/* Returns the check that a row fails, if any. @sum is of its result as that was copied out. */
static __always_inline enum gpucrypt_check
gpucrypt_cells_check(const struct gpucrypt_cells *cells, __u32 number, __u32 row, __u64 sum)
{
	if (!gpucrypt_cells_has_sums(cells, number, row))
		return GPUCRYPT_CHECK_INPUT;
	if (gpucrypt_load(&gpucrypt_cells_receipt(cells, number)->sums[row].result) != sum)
		return GPUCRYPT_CHECK_RESULT;
	return GPUCRYPT_CHECK_NONE;
}

/* Copies and checks whole rows of a cipher's result. It prefetches the same rows of cell @next. */
static __always_inline enum gpucrypt_check
gpucrypt_cells_take(const struct gpucrypt_cells *cells, bool vectors, __u32 number, __u32 row,
		    __u8 *to, __u32 length, __u32 next)
{
	const __u8 *result = gpucrypt_cells_page(cells, number) + (size_t)row * GPUCRYPT_ROW;
	const __u8 *coming = gpucrypt_cells_page(cells, next) + (size_t)row * GPUCRYPT_ROW;
	const struct gpucrypt_note *notes = gpucrypt_cells_notes(cells, number);
	enum gpucrypt_check failed = GPUCRYPT_CHECK_NONE;
	__u32 at;

	for (at = 0; at < length && !failed; at += GPUCRYPT_ROW, row++)
		failed = gpucrypt_cells_check(cells, number, row,
					      gpucrypt_copy_row(vectors, notes[row].seed + 1, to + at,
								result + at, coming + at));
	return failed;
}

/* Whether @data is what was sent in a cell's rows from @row on. @copy gets the very bytes. */
static __always_inline bool gpucrypt_cells_match(const struct gpucrypt_cells *cells, bool vectors,
						 __u32 number, __u32 row, __u8 *copy,
						 const __u8 *data, __u32 length, const __u8 *coming)
{
	const struct gpucrypt_note *note = &gpucrypt_cells_notes(cells, number)[row];
	__u64 differs = 0;
	__u32 at;

	for (at = 0; at < length; at += GPUCRYPT_ROW, note++)
		differs |= note->sum ^ gpucrypt_copy_row(vectors, note->seed, copy + at, data + at,
							 coming + at);
	return !differs;
}

/*
 * Returns true once for each sleep of the worker, give or take a race that costs a spare
 * wake-up. @woken is the caller's memory of that.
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

#endif /* GPUCRYPT_CELLS_H */
