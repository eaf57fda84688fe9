// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Works ahead of dm-crypt, which asks for one sector at a time. A bio's first request borrows a
 * ring, and sends the sectors that are still to come. Each request then takes its result if that
 * is there, and is otherwise left to the CPU.
 *
 * The ring is a cache. A request gets a result only if it has the key, operation, IV and bytes
 * from which that was made. So nothing is kept of the bio between calls but sector numbers.
 */
#include <crypto/internal/cipher.h>
#include <linux/ktime.h>

#include "offload/offload.h"
#include "trace.h"

static unsigned int rows_of(const struct gpucrypt_sector *s)
{
	return s->req->cryptlen / GPUCRYPT_ROW;
}

static sector_t position(const struct gpucrypt_sector *s)
{
	return s->place.iter.bi_sector;
}

static bool is_last(const struct gpucrypt_sector *s)
{
	return s->place.iter.bi_size == s->req->cryptlen;
}

static u32 cell_of(const struct gpucrypt_window *window, sector_t sector)
{
	return window->first_cell + (sector - window->start) / GPUCRYPT_ROWS;
}

static void foresee_iv(const struct gpucrypt_window *window, sector_t sector, u64 iv[2])
{
	u64 before_end = gpucrypt_iv_rule_distance(window->iv_rule, window->end - sector);

	gpucrypt_iv_rule_write(window->iv_rule, window->iv_at_end - before_end, iv);
}

/* Adds the sectors of one segment that fit in the cell. Returns their bytes. */
static unsigned int add_segment(struct gpucrypt_ring *ring, const struct gpucrypt_sector *s,
				const struct bio_vec *part, const struct bio_vec *coming)
{
	unsigned int bytes = min(part->bv_len, GPUCRYPT_PAGE - ring->cells.heading.length), at;
	unsigned int length = s->req->cryptlen;
	const u8 *data = page_address(part->bv_page) + part->bv_offset;
	const u8 *next = page_address(coming->bv_page) + coming->bv_offset;
	u64 ivs[GPUCRYPT_ROWS][2];
	unsigned int i;
	bool vectors;

	/* First, as ESSIV's cipher wants the vector registers for itself. */
	for (at = 0, i = 0; at < bytes; at += length, i++) {
		foresee_iv(&ring->window, ring->window.sent, ivs[i]);
		if (s->client->essiv)
			crypto_cipher_encrypt_one(s->client->essiv, (u8 *)ivs[i], (u8 *)ivs[i]);
		ring->window.sent += rows_of(s);
	}
	vectors = gpucrypt_vectors_begin();
	for (at = 0, i = 0; at < bytes; at += length, i++)
		gpucrypt_cells_add(&ring->cells, vectors, data + at, length, ivs[i], 0, next + at);
	gpucrypt_vectors_end(vectors);
	return bytes;
}

/* Fills a cell from @iter on, and sends it. Only the last can be short. */
static void send_cell(struct gpucrypt_ring *ring, const struct gpucrypt_sector *s,
		      struct bvec_iter *iter)
{
	struct gpucrypt_window *window = &ring->window;
	struct bio *bio = s->place.bio;

	while (window->sent < window->limit && ring->cells.heading.length < GPUCRYPT_PAGE) {
		struct bio_vec part = bio_iter_iovec(bio, *iter), coming;
		struct bvec_iter after = *iter;

		/* dm-crypt will drop the bio there. */
		if (!part.bv_len || part.bv_len & (s->req->cryptlen - 1)) {
			window->limit = window->sent;
			break;
		}
		bio_advance_iter_single(bio, &after, part.bv_len);
		coming = after.bi_size ? bio_iter_iovec(bio, after) : part;
		bio_advance_iter_single(bio, iter, add_segment(ring, s, &part, &coming));
	}
	if (ring->cells.heading.length)
		gpucrypt_cells_send(&ring->cells);
}

/* Sends as much as the ring has room for. */
static noinline enum gpucrypt_stat send_ahead(struct gpucrypt_ring *ring, const struct gpucrypt_sector *s)
{
	enum gpucrypt_stat obstacle = gpucrypt_ring_prepare(ring, &s->client->key,
							    GPUCRYPT_KEY_OF_DISK);
	struct gpucrypt_window *window = &ring->window;
	struct bvec_iter iter = s->place.iter;
	sector_t from;
	u32 wanted;

	if (obstacle)
		return obstacle;
	/* At the start, or if the CPU has overtaken every cell. */
	if (window->sent <= position(s)) {
		u32 lead = s->forced ? 0 : gpucrypt_policy_lead(&s->direction->policy, iter.bi_size);

		window->start = position(s) + round_down(lead, s->req->cryptlen) / GPUCRYPT_ROW;
		window->sent = window->start;
		window->first_cell = ring->cells.tail;
	}
	from = window->sent;
	wanted = cell_of(window, max(position(s), window->start));
	if (!gpucrypt_cells_have_room(&ring->cells, wanted))
		return GPUCRYPT_CPU_RING_FULL;
	bio_advance_iter(s->place.bio, &iter, (from - position(s)) * GPUCRYPT_ROW);
	while (window->sent < window->limit && gpucrypt_cells_have_room(&ring->cells, wanted))
		send_cell(ring, s, &iter);
	gpucrypt_attachment_kick(ring->attachment);
	trace_gpucrypt_send(s->client->volume, s->op, (window->sent - from) * GPUCRYPT_ROW);
	return GPUCRYPT_STAT_OFFLOADED;
}

/* For a result that has not passed its check. Returns zero if its cell is done. */
static noinline enum gpucrypt_stat why_unfinished(struct gpucrypt_ring *ring, u32 cell)
{
	enum gpucrypt_progress progress = gpucrypt_cells_progress(&ring->cells, cell);

	if (progress == GPUCRYPT_CELL_DONE)
		return GPUCRYPT_STAT_OFFLOADED;
	if (progress == GPUCRYPT_CELL_PENDING)
		return GPUCRYPT_CPU_LATE;
	gpucrypt_attachment_end(ring->attachment, GPUCRYPT_END_BAD_COMPLETION);
	return GPUCRYPT_STAT_REPLAYED;
}

/* A result may have been on its way at the first look. Only a finished one can be wrong. */
static noinline enum gpucrypt_stat take_again(struct gpucrypt_ring *ring,
					      const struct gpucrypt_sector *s, u32 cell, u32 row,
					      u8 *result)
{
	enum gpucrypt_stat outcome = why_unfinished(ring, cell);
	enum gpucrypt_check failed;

	if (outcome == GPUCRYPT_STAT_REPLAYED)
		return outcome;
	failed = gpucrypt_cells_take(&ring->cells, false, cell, row, result, s->req->cryptlen, cell);
	if (!failed)
		return GPUCRYPT_STAT_OFFLOADED;
	if (outcome)
		return outcome;
	gpucrypt_quarantine_blame(ring->attachment, failed, s->op, s->client->volume);
	return GPUCRYPT_STAT_REPLAYED;
}

/*
 * A request that differs from what was sent is a miss. Only a receipt that differs is a fault.
 * The result is checked as it is copied, and the input is put back if it has replaced that.
 */
static enum gpucrypt_stat take_result(struct gpucrypt_ring *ring, struct gpucrypt_sector *s)
{
	u32 row = (position(s) - ring->window.start) % GPUCRYPT_ROWS, length = s->req->cryptlen;
	u8 *source = sg_virt(s->req->src), *result = sg_virt(s->req->dst), *input = ring->input;
	u32 cell = cell_of(&ring->window, position(s)), next;
	const struct gpucrypt_cells *cells = &ring->cells;
	/* A write's destination is cold. That of the next sectors usually follows it. */
	const u8 *coming = result + max(length, 2 * GPUCRYPT_ROW);
	bool vectors, matches, passed;
	enum gpucrypt_stat outcome;

	outcome = likely(gpucrypt_cells_has_sums(cells, cell, row)) ? 0 : why_unfinished(ring, cell);
	if (outcome)
		return outcome;
	if (unlikely(gpucrypt_sample_is_due(ring))) {
		if (!gpucrypt_buffer_get(s->sample, length))
			return GPUCRYPT_CPU_NO_CHECK_BUFFER;
		input = s->sample->input;
		result = s->sample->result;
	}
	/* What the GPU has written is in no cache of ours. Fetching it too soon would be in vain. */
	next = cell + gpucrypt_cells_has_sums(cells, cell + 1, row);
	gpucrypt_cells_prefetch_receipt(cells, cell + 2);

	vectors = gpucrypt_vectors_begin();
	matches = gpucrypt_cells_match(cells, vectors, cell, row, input, source, length, coming);
	passed = matches && !gpucrypt_cells_take(cells, vectors, cell, row, result, length, next);
	gpucrypt_vectors_end(vectors);
	if (unlikely(!passed))
		outcome = matches ? take_again(ring, s, cell, row, result) : GPUCRYPT_CPU_MISSED;
	if (unlikely(outcome)) {
		if (matches && result == source)
			memcpy(source, input, length);
		if (s->sample->input)
			gpucrypt_buffer_put(s->sample);
		return outcome;
	}
	gpucrypt_sample_count(ring, s->sample->input ? s->sample : NULL);
	WRITE_ONCE(ring->auto_served, ring->auto_served + !s->forced);
	return GPUCRYPT_STAT_OFFLOADED;
}

static noinline void close_window(struct gpucrypt_ring *ring, const struct gpucrypt_sector *s)
{
	struct gpucrypt_direction *direction = s->direction;
	struct gpucrypt_report report = {
		.used = ring->window.used,
		.wasted = ring->window.wasted,
		.cipher_ns = (u64)direction->cipher_ns * s->place.bio->bi_iter.bi_size / GPUCRYPT_PAGE,
	};

	gpucrypt_ring_give_back(ring);
	if (s->forced || test_and_set_bit_lock(0, &direction->busy))
		return;
	if (gpucrypt_policy_report(&direction->policy, report, ktime_get_ns()))
		gpucrypt_attachment_warm_up(ring->attachment);
	clear_bit_unlock(0, &direction->busy);
}

static enum gpucrypt_stat use_window(struct gpucrypt_ring *ring, struct gpucrypt_sector *s)
{
	enum gpucrypt_stat outcome = GPUCRYPT_STAT_OFFLOADED;
	u32 half = gpucrypt_cells_window(&ring->cells) / 2 * GPUCRYPT_ROWS;
	struct gpucrypt_window *window = &ring->window;
	u64 iv[2];

	WRITE_ONCE(window->asked_at, jiffies);
	foresee_iv(window, position(s), iv);
	/* As when `plain` wraps. The rule has to be shown again. */
	if (unlikely(((u64 *)s->req->iv)[0] != iv[0] || ((u64 *)s->req->iv)[1] != iv[1])) {
		WRITE_ONCE(s->client->ivs.rule, 0);
		gpucrypt_ring_give_back(ring);
		return s->hint->reason = GPUCRYPT_CPU_MISSED;
	}
	if (window->sent < window->limit && window->sent <= position(s) + half)
		outcome = send_ahead(ring, s);
	if (position(s) < window->start) {
		outcome = GPUCRYPT_CPU_SOONER;
	} else if (position(s) >= window->sent) {
		outcome = outcome ?: GPUCRYPT_CPU_MISSED;
	} else {
		outcome = gpucrypt_attachment_ended(ring->attachment) ? GPUCRYPT_STAT_REPLAYED :
									take_result(ring, s);
		if (outcome == GPUCRYPT_CPU_LATE && s->waits)
			return outcome;
		*(outcome ? &window->wasted : &window->used) += s->req->cryptlen;
	}
	window->next = position(s) + rows_of(s);
	if (is_last(s))
		close_window(ring, s);
	return outcome;
}

static bool has_window(const struct gpucrypt_ring *ring, const struct gpucrypt_sector *s)
{
	return ring->lent && ring->key_id == s->client->key.id && ring->cells.heading.op == s->op &&
	       ring->window.end == bio_end_sector(s->place.bio) && ring->window.next <= position(s) &&
	       ring->window.sector_bytes == s->req->cryptlen;
}

/* Returns the ring that the hint names, if there is one. */
static struct gpucrypt_ring *hinted_ring(const struct gpucrypt_hint *hint)
{
	struct gpucrypt_attachment *attachment;

	attachment = gpucrypt_workers_peek(hint->worker % GPUCRYPT_MAX_WORKERS);
	if (!attachment || hint->ring >= attachment->arena.geometry.ring_count)
		return NULL;
	return &attachment->rings[hint->ring];
}

/* On success the ring is locked. */
static noinline enum gpucrypt_stat open_window(const struct gpucrypt_sector *s,
					       struct gpucrypt_ring **opened)
{
	u32 rule = gpucrypt_iv_rule_learn(&s->client->ivs, s->req->iv, position(s), rows_of(s));
	struct gpucrypt_ring *ring = gpucrypt_workers_route(s->op);
	u32 bytes = s->place.iter.bi_size;
	enum gpucrypt_stat obstacle;
	u64 iv[2];

	if (!rule)
		return GPUCRYPT_CPU_UNKNOWN_IV;
	if (!ring || gpucrypt_attachment_ended(ring->attachment))
		return GPUCRYPT_CPU_NO_WORKER;
	if (!s->forced && gpucrypt_attachment_is_crowded(ring->attachment))
		return GPUCRYPT_CPU_CROWDED;
	if (!s->forced && !gpucrypt_policy_tries(&s->direction->policy, bytes, ktime_get_ns()))
		return GPUCRYPT_CPU_SOONER;
	ring = gpucrypt_ring_find(ring, GPUCRYPT_MAX_RINGS);
	if (!ring)
		return GPUCRYPT_CPU_RING_FULL;
	__acquire(&ring->lock);
	obstacle = gpucrypt_ring_lend(ring, &s->client->key, s->op);
	if (obstacle) {
		gpucrypt_ring_unlock(ring);
		return obstacle;
	}
	memcpy(iv, s->req->iv, sizeof(iv));
	ring->window = (struct gpucrypt_window){
		.limit = bio_end_sector(s->place.bio),
		.end = bio_end_sector(s->place.bio),
		.sector_bytes = s->req->cryptlen,
		.iv_rule = rule,
		.iv_at_end = gpucrypt_iv_rule_number(rule, iv) +
			     gpucrypt_iv_rule_distance(rule, bytes / GPUCRYPT_ROW),
		.asked_at = jiffies,
	};
	s->hint->worker = ring->attachment->index;
	s->hint->ring = ring - ring->attachment->rings;
	*opened = ring;
	__release(&ring->lock);
	return GPUCRYPT_STAT_OFFLOADED;
}

/* Under RCU. @fresh says that the bio has no window yet. */
static enum gpucrypt_stat try_sector(struct gpucrypt_sector *s, bool fresh)
{
	/* This must be in the same RCU section as the sending. See withdraw_barred_keys(). */
	enum gpucrypt_stat outcome = gpucrypt_client_allowed(s->client);
	struct gpucrypt_ring *ring = fresh || outcome ? NULL : hinted_ring(s->hint);

	if (outcome)
		return outcome;
	if (ring) {
		if (!gpucrypt_ring_try(ring))
			return GPUCRYPT_CPU_LATE;
		if (has_window(ring, s) && !gpucrypt_attachment_ended(ring->attachment))
			goto use;
		gpucrypt_ring_unlock(ring);
	}
	outcome = open_window(s, &ring);
	s->hint->reason = outcome;
	if (outcome)
		return outcome;
	__acquire(&ring->lock);
use:
	outcome = use_window(ring, s);
	gpucrypt_ring_unlock(ring);
	return outcome;
}

/* For offload=always. The first to wait for timeout_ms ends the attachment. */
static noinline enum gpucrypt_stat await_sector(struct gpucrypt_sector *s)
{
	enum gpucrypt_stat outcome = GPUCRYPT_CPU_LATE;
	struct gpucrypt_wait wait;

	gpucrypt_wait_begin(&wait);
	while (outcome == GPUCRYPT_CPU_LATE) {
		bool over = gpucrypt_wait_is_over(&wait);
		struct gpucrypt_ring *ring;

		gpucrypt_wait_pause(&wait);
		rcu_read_lock();
		ring = hinted_ring(s->hint);
		outcome = !ring || gpucrypt_attachment_ended(ring->attachment) ?
			  GPUCRYPT_STAT_REPLAYED : try_sector(s, false);
		if (outcome == GPUCRYPT_CPU_LATE && over) {
			gpucrypt_attachment_end(ring->attachment, GPUCRYPT_END_TIMEOUT);
			outcome = GPUCRYPT_STAT_REPLAYED;
		}
		rcu_read_unlock();
	}
	return outcome;
}

/* These reasons last for the rest of a bio. After any other, its next request tries again. */
static bool is_lasting(enum gpucrypt_stat reason)
{
	return reason == GPUCRYPT_CPU_SOONER || reason == GPUCRYPT_CPU_CROWDED ||
	       reason == GPUCRYPT_CPU_RING_FULL || reason == GPUCRYPT_CPU_NO_KEY_SLOT ||
	       reason == GPUCRYPT_CPU_RESETTING || reason == GPUCRYPT_CPU_MISSED;
}

/* The caller has filled in the first part of @s, for a request that is known to be dm-crypt's. */
enum gpucrypt_stat gpucrypt_ahead_serve(struct gpucrypt_sector *s)
{
	enum gpucrypt_stat outcome;
	bool fresh;

	if (unlikely(!gpucrypt_dm_crypt_locate(s->req, &s->place)))
		return GPUCRYPT_CPU_UNRECOGNISED;
	s->waits = s->forced && gpucrypt_dm_crypt_may_sleep(s->req);
	fresh = s->place.iter.bi_size == s->place.bio->bi_iter.bi_size;
	if (!fresh && s->hint->reason) {
		if (!s->waits && is_lasting(s->hint->reason))
			return s->hint->reason;
		fresh = true;
	}
	rcu_read_lock();
	outcome = try_sector(s, fresh);
	rcu_read_unlock();
	if (outcome == GPUCRYPT_CPU_LATE && s->waits)
		return await_sector(s);
	return outcome;
}
