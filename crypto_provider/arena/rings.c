// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Lends rings, takes them back, and wipes them. A ring is lent for one bio or one message. Cells
 * whose results came too late stay in flight after that, and the ring is free once they are back.
 */
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "arena/arena.h"

/* Nothing says that dm-crypt has dropped a bio, so an idle window may be taken away. */
#define WINDOW_IDLE	(HZ / 10)
#define TEND_PERIOD	(HZ / 4)

static unsigned int ring_count(const struct gpucrypt_attachment *attachment)
{
	return attachment->arena.geometry.ring_count;
}

static size_t notes_per_ring(const struct gpucrypt_attachment *attachment)
{
	return attachment->arena.geometry.ring_depth * GPUCRYPT_ROWS;
}

int gpucrypt_rings_alloc(struct gpucrypt_attachment *attachment)
{
	attachment->rings = kvcalloc(ring_count(attachment), sizeof(*attachment->rings), GFP_KERNEL);
	attachment->notes = kvcalloc(ring_count(attachment) * notes_per_ring(attachment),
				     sizeof(*attachment->notes), GFP_KERNEL);
	return attachment->rings && attachment->notes ? 0 : -ENOMEM;
}

/* Once the arena has been cleared. */
void gpucrypt_rings_start(struct gpucrypt_attachment *attachment)
{
	unsigned int i;

	for (i = 0; i < ring_count(attachment); i++) {
		struct gpucrypt_ring *ring = &attachment->rings[i];

		spin_lock_init(&ring->lock);
		ring->attachment = attachment;
		ring->sample_dice = get_random_u64();
		gpucrypt_cells_init(&ring->cells, attachment->arena.base, &attachment->arena.geometry,
				    i, attachment->notes + i * notes_per_ring(attachment));
	}
}

/* After the attachment's end, which whoever locks a ring after this sees. */
void gpucrypt_rings_stop(struct gpucrypt_attachment *attachment)
{
	struct gpucrypt_ring *ring;

	for (ring = attachment->rings; ring < attachment->rings + ring_count(attachment); ring++) {
		gpucrypt_ring_lock(ring);
		ring->cells.key_sum = 0;
		memzero_explicit(ring->input, sizeof(ring->input));
		memzero_explicit(ring->cells.notes,
				 notes_per_ring(attachment) * sizeof(*ring->cells.notes));
		gpucrypt_ring_unlock(ring);
	}
}

/* Returns false if the attachment has ended. */
static bool advance(struct gpucrypt_ring *ring)
{
	u32 head = ring->cells.head;

	if (gpucrypt_attachment_ended(ring->attachment))
		return false;
	if (!gpucrypt_cells_advance(&ring->cells)) {
		gpucrypt_attachment_end(ring->attachment, GPUCRYPT_END_BAD_COMPLETION);
		return false;
	}
	if (ring->cells.head != head || head == ring->cells.tail)
		ring->moved_at = jiffies;
	return true;
}

static bool is_in_use(const struct gpucrypt_ring *ring)
{
	return READ_ONCE(ring->lent) &&
	       (!READ_ONCE(ring->window.end) ||
		time_before_eq(jiffies, READ_ONCE(ring->window.asked_at) + WINDOW_IDLE));
}

/* Returns whether the ring is free. */
static bool settle(struct gpucrypt_ring *ring)
{
	WRITE_ONCE(ring->lent, is_in_use(ring));
	if (!advance(ring) || ring->lent || ring->cells.head != ring->cells.tail)
		return false;
	if (ring->slot)
		atomic_dec_return_release(&ring->slot->users);
	ring->slot = NULL;
	ring->cells.key_sum = 0;
	return true;
}

/* Under RCU. Returns a free ring, locked, from among so many that start with @first; or NULL. */
struct gpucrypt_ring *gpucrypt_ring_find(struct gpucrypt_ring *first, unsigned int tries)
{
	struct gpucrypt_attachment *attachment = first->attachment;
	struct gpucrypt_ring *ring = first;

	for (tries = min(tries, ring_count(attachment)); tries; tries--) {
		if (!is_in_use(ring) && gpucrypt_ring_try(ring)) {
			if (settle(ring)) {
				__release(&ring->lock);	/* sparse cannot follow it to the caller */
				return ring;
			}
			gpucrypt_ring_unlock(ring);
		}
		if (++ring == attachment->rings + ring_count(attachment))
			ring = attachment->rings;
	}
	return NULL;
}

/* For a ring that has just been found. A service has no @key. */
enum gpucrypt_stat gpucrypt_ring_lend(struct gpucrypt_ring *ring, struct gpucrypt_key *key,
				      enum gpucrypt_op op)
{
	struct gpucrypt_attachment *attachment = ring->attachment;
	struct gpucrypt_heading heading = { .op = GPUCRYPT_OP_SERVICE };

	if (gpucrypt_attachment_is_resetting(attachment))
		return GPUCRYPT_CPU_RESETTING;
	if (key) {
		ring->slot = gpucrypt_keys_get(&attachment->keys, key, &key->slots[attachment->index]);
		if (!ring->slot)
			return GPUCRYPT_CPU_NO_KEY_SLOT;
		ring->key_id = key->id;
		ring->cells.key_sum = key->sum;
		heading.op = op;
		heading.key_bytes = key->length;
		heading.key_slot = ring->slot - attachment->keys.states;
		heading.key_generation = ring->slot->generation;
	}
	ring->cells.heading = heading;
	ring->first_of_loan = ring->cells.tail;
	ring->loans++;
	WRITE_ONCE(ring->window.end, 0);
	WRITE_ONCE(ring->lent, true);
	/* Work that is pending will still see this loan, since it has to lock the ring. */
	if (!delayed_work_pending(&attachment->tend_work))
		queue_delayed_work(gpucrypt_teardown_wq, &attachment->tend_work, TEND_PERIOD);
	return GPUCRYPT_STAT_OFFLOADED;
}

/* Before each batch of cells, with the lock held until they are sent. It notes where the key is going. */
enum gpucrypt_stat gpucrypt_ring_prepare(struct gpucrypt_ring *ring, struct gpucrypt_key *key,
					 enum gpucrypt_key_owner owner)
{
	struct gpucrypt_attachment *attachment = ring->attachment;

	if (!advance(ring))
		return GPUCRYPT_CPU_NO_WORKER;
	if (gpucrypt_attachment_is_resetting(attachment))
		return GPUCRYPT_CPU_RESETTING;
	if (!key || owner == GPUCRYPT_KEY_PUBLIC || key->is_public)
		return GPUCRYPT_STAT_OFFLOADED;
	if (READ_ONCE(key->contexts[attachment->index]) != attachment->context)
		WRITE_ONCE(key->contexts[attachment->index], attachment->context);
	if (owner == GPUCRYPT_KEY_OF_CALLER) {
		WRITE_ONCE(ring->slot->sent_at, jiffies);
		WRITE_ONCE(ring->slot->context, attachment->context);
	}
	return GPUCRYPT_STAT_OFFLOADED;
}

void gpucrypt_ring_give_back(struct gpucrypt_ring *ring)
{
	WRITE_ONCE(ring->lent, false);
	settle(ring);
}

static void wipe_cell(struct gpucrypt_cells *cells, u32 number)
{
	memzero_explicit(gpucrypt_cells_page(cells, number), GPUCRYPT_PAGE);
	memzero_explicit(&cells->orders[gpucrypt_cells_place(cells, number)], sizeof(*cells->orders));
	memzero_explicit(gpucrypt_cells_receipt(cells, number)->sums, sizeof(cells->receipts->sums));
	memzero_explicit(gpucrypt_cells_notes(cells, number), GPUCRYPT_ROWS * sizeof(*cells->notes));
}

/* Wipes a window's worth of the cells before @end. Returns whether that was all. */
static bool wipe_some(struct gpucrypt_ring *ring, u32 end)
{
	struct gpucrypt_cells *cells = &ring->cells;
	u32 behind = min(cells->tail - ring->wiped, cells->depth), i;

	ring->wiped = cells->tail - behind;
	for (i = 0; i < GPUCRYPT_WINDOW && behind > cells->tail - end; i++, behind--)
		wipe_cell(cells, ring->wiped++);
	if (i)
		memzero_explicit(ring->input, sizeof(ring->input));
	return i < GPUCRYPT_WINDOW;
}

/*
 * Wipes the cells of keys that are no longer in their slots. Returns false if cells of
 * such a key are still in flight. A loan for any other key goes on.
 */
bool gpucrypt_ring_scrub(struct gpucrypt_ring *ring)
{
	bool doomed, is_free, finished;
	u32 rounds = ring->cells.depth / GPUCRYPT_WINDOW + 1;

	do {
		cond_resched();
		gpucrypt_ring_lock(ring);
		doomed = ring->slot && READ_ONCE(ring->slot->key_id) != ring->key_id;
		if (doomed)
			WRITE_ONCE(ring->lent, false);
		is_free = settle(ring);
		finished = gpucrypt_attachment_ended(ring->attachment) ||
			   wipe_some(ring, is_free ? ring->cells.tail : ring->first_of_loan);
		gpucrypt_ring_unlock(ring);
	} while (!finished && --rounds);
	return is_free || !doomed;
}

/* Frees idle rings and keys, and notices a stalled worker. It runs while there may be any. */
void gpucrypt_rings_tend(struct work_struct *work)
{
	struct gpucrypt_attachment *attachment = container_of(to_delayed_work(work),
							      typeof(*attachment), tend_work);
	struct gpucrypt_ring *ring;
	bool busy = false;

	for (ring = attachment->rings; ring < attachment->rings + ring_count(attachment); ring++) {
		unsigned long now = jiffies;

		gpucrypt_ring_lock(ring);
		busy |= !settle(ring);
		if (time_after(now, ring->moved_at + gpucrypt_timeout()))
			gpucrypt_attachment_end(attachment, GPUCRYPT_END_TIMEOUT);
		gpucrypt_ring_unlock(ring);
	}
	busy |= gpucrypt_erasure_of_idle_keys(attachment);
	if (busy && !gpucrypt_attachment_ended(attachment))
		queue_delayed_work(gpucrypt_teardown_wq, &attachment->tend_work, TEND_PERIOD);
}
