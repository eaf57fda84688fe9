/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A message is one request that has a ring to itself, and whose sender waits for it. The module
 * and the worker's self-test both compile this file.
 */
#ifndef GPUCRYPT_MESSAGE_H
#define GPUCRYPT_MESSAGE_H

#include "cells.h"

/**
 * struct gpucrypt_message - fill in the first six fields, and clear the rest
 * @input: must not change. For a cipher it is read up to the end of its last row.
 * @result: apart from @input. For a cipher it is written up to the end of its last row.
 * @length: of the input; at least 1
 * @result_length: for a service
 * @sector_bytes: zero, or the size of sectors whose IVs count up in their first eight bytes:
 *	a power of two from 512 to 4096
 * @iv: or a service's parameters
 * @sent: bytes of input so far
 * @taken: of those, the bytes whose result is there
 * @first: the number of its first cell
 * @failed: the check that a result has failed
 */
struct gpucrypt_message {
	const __u8 *input;
	__u8 *result;
	__u32 length;
	__u32 result_length;
	__u32 sector_bytes;
	__u64 iv[2];

	__u32 sent;
	__u32 taken;
	__u32 first;
	enum gpucrypt_check failed;
};

static inline bool gpucrypt_message_fits(const struct gpucrypt_message *message, __u32 depth)
{
	return !message->result_length ||
	       gpucrypt_result_offset(message->length) + message->result_length <=
	       (__u64)depth * GPUCRYPT_PAGE;
}

/* The bytes of the cell that starts at @at, in whole rows. */
static inline __u32 gpucrypt_message_share(const struct gpucrypt_message *message, __u32 at)
{
	return gpucrypt_min(gpucrypt_round_up(message->length - at, GPUCRYPT_ROW), GPUCRYPT_PAGE);
}

static inline void gpucrypt_message_fill(struct gpucrypt_message *message,
					 struct gpucrypt_cells *cells, bool vectors)
{
	const __u32 at = message->sent, length = gpucrypt_message_share(message, at);
	const __u32 op = cells->heading.op, sector = message->sector_bytes;
	__u64 iv[2] = { message->iv[0], message->iv[1] };
	__u32 offset = 0, i;

	message->sent += length;
	for (i = at; sector && i < at + length; i += sector) {
		iv[0] = message->iv[0] + i / sector;
		gpucrypt_cells_add(cells, vectors, message->input + i, sector, iv, 0,
				   message->input + i);
	}
	if (sector)
		return;
	if (op == GPUCRYPT_OP_CTR)
		gpucrypt_count_up((__u8 *)iv, at / GPUCRYPT_IV_BYTES);
	else if (op == GPUCRYPT_OP_CBC_DECRYPT && at)
		memcpy(iv, message->input + at - sizeof(iv), sizeof(iv));
	else if (op == GPUCRYPT_OP_CBC_ENCRYPT && at)
		memcpy(iv, message->result + at - sizeof(iv), sizeof(iv));
	else
		offset = at / GPUCRYPT_ROW;
	gpucrypt_cells_add(cells, vectors, message->input + at, length, iv, offset,
			   message->input + at);
}

static inline void gpucrypt_message_fill_job(struct gpucrypt_message *message,
					     struct gpucrypt_cells *cells)
{
	struct gpucrypt_note *note = gpucrypt_cells_start_row(cells, 0, message->iv,
							      message->result_length);

	/* The length is in the seed, since zeros at the end of the input would not show. */
	note->sum = gpucrypt_copy_and_sum(note->seed + message->length, cells->data, message->input,
					  message->length);
	cells->heading.length = message->length;
	cells->heading.result_length = message->result_length;
	message->sent = message->length;
}

/* Sends what has room, and returns how many bytes that was. The ring must be empty at first. */
static inline __u32 gpucrypt_message_send(struct gpucrypt_message *message,
					  struct gpucrypt_cells *cells)
{
	/* Each cell of a long CBC encryption needs the result of the one before. */
	const bool serial = cells->heading.op == GPUCRYPT_OP_CBC_ENCRYPT && !message->sector_bytes;
	const __u32 before = message->sent;

	if (!before)
		message->first = cells->tail;
	while (message->sent < message->length && (!serial || message->taken == message->sent) &&
	       gpucrypt_cells_have_room(cells, message->first + message->taken / GPUCRYPT_PAGE)) {
		if (message->result_length) {
			gpucrypt_message_fill_job(message, cells);
		} else {
			const bool vectors = gpucrypt_vectors_begin();

			gpucrypt_message_fill(message, cells, vectors);
			gpucrypt_vectors_end(vectors);
		}
		gpucrypt_cells_send(cells);
	}
	return message->sent - before;
}

/* Takes the results that have arrived. After a wrong one it returns DONE, with @failed set. */
static inline enum gpucrypt_progress gpucrypt_message_take(struct gpucrypt_message *message,
							   const struct gpucrypt_cells *cells)
{
	while (message->taken < message->sent && !message->failed) {
		const __u32 at = message->taken, number = message->first + at / GPUCRYPT_PAGE;
		const enum gpucrypt_progress progress = gpucrypt_cells_progress(cells, number);

		if (progress != GPUCRYPT_CELL_DONE)
			return progress;
		if (message->result_length) {
			const __u8 *result = cells->data + gpucrypt_result_offset(message->length);
			const __u64 seed = gpucrypt_cells_notes(cells, number)->seed + 1;
			const __u64 sum = gpucrypt_copy_and_sum(seed, message->result, result,
								message->result_length);

			message->taken = message->length;
			message->failed = gpucrypt_cells_check(cells, number, 0, sum);
		} else {
			const bool vectors = gpucrypt_vectors_begin();

			message->taken += gpucrypt_message_share(message, at);
			message->failed = gpucrypt_cells_take(cells, vectors, number, 0, message->result + at,
							      message->taken - at, number);
			gpucrypt_vectors_end(vectors);
		}
	}
	return message->taken < message->length && !message->failed ? GPUCRYPT_CELL_PENDING :
								      GPUCRYPT_CELL_DONE;
}

#endif /* GPUCRYPT_MESSAGE_H */
