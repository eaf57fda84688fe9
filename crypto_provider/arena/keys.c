// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An arena's key table is a cache, since eCryptfs has a key for every file. */
#include <linux/slab.h>

#include "arena/arena.h"

/* Call gpucrypt_erasure_forget() first. @length is GPUCRYPT_MAX_KEY at most. */
void gpucrypt_keys_set(struct gpucrypt_key *key, const u8 *bytes, unsigned int length)
{
	static atomic64_t last_id;

	memcpy(key->bytes, bytes, length);
	key->length = length;
	key->is_public = gpucrypt_key_is_public(key->bytes, length);
	key->sum = gpucrypt_key_sum(key->bytes, length);
	key->id = atomic64_inc_return(&last_id);
}

int gpucrypt_keys_init(struct gpucrypt_keys *keys, const struct gpucrypt_arena *arena)
{
	spin_lock_init(&keys->lock);
	keys->count = arena->geometry.key_slots;
	keys->slots = (struct gpucrypt_key_slot *)(arena->base + arena->layout.keys);
	keys->states = kvcalloc(keys->count, sizeof(*keys->states), GFP_KERNEL);
	return keys->states ? 0 : -ENOMEM;
}

/* Stops erasures from touching the arena. Returns whether it holds any key. */
bool gpucrypt_keys_close(struct gpucrypt_keys *keys)
{
	bool occupied = false;
	unsigned int i;

	spin_lock_irq(&keys->lock);
	keys->closed = true;
	for (i = 0; i < keys->count; i++)
		occupied |= keys->states[i].key_id != 0;
	spin_unlock_irq(&keys->lock);
	return occupied;
}

/* A hint may date from an earlier worker with more slots. */
static struct gpucrypt_slot_state *hinted(struct gpucrypt_keys *keys, u16 hint)
{
	return hint && hint <= keys->count ? &keys->states[hint - 1] : NULL;
}

static struct gpucrypt_slot_state *pin(struct gpucrypt_keys *keys, u64 key_id, u16 hint)
{
	struct gpucrypt_slot_state *state = hinted(keys, hint);

	/* The increment is a full barrier. Pairs with the release in load(). */
	if (!state || !atomic_inc_unless_negative(&state->users))
		return NULL;
	if (READ_ONCE(state->key_id) != key_id) {
		atomic_dec(&state->users);
		return NULL;
	}
	if (!READ_ONCE(state->recent))
		WRITE_ONCE(state->recent, true);
	return state;
}

/* The clock algorithm: a slot that was used since the hand last passed gets another turn. */
static struct gpucrypt_slot_state *evict(struct gpucrypt_keys *keys)
{
	unsigned int step;

	for (step = 0; step < 2 * keys->count; step++) {
		struct gpucrypt_slot_state *state = &keys->states[keys->hand];

		if (++keys->hand == keys->count)
			keys->hand = 0;
		if (READ_ONCE(state->recent))
			WRITE_ONCE(state->recent, false);
		else if (!atomic_cmpxchg(&state->users, 0, -1))
			return state;
	}
	return NULL;
}

static struct gpucrypt_key_slot *first_copy(struct gpucrypt_keys *keys,
					    const struct gpucrypt_slot_state *state)
{
	return &keys->slots[(state - keys->states) * GPUCRYPT_KEY_COPIES];
}

static void clear(struct gpucrypt_keys *keys, struct gpucrypt_slot_state *state)
{
	WRITE_ONCE(state->key_id, 0);
	WRITE_ONCE(state->recent, false);
	WRITE_ONCE(state->context, 0);
	memzero_explicit(first_copy(keys, state), GPUCRYPT_KEY_COPIES * sizeof(*keys->slots));
}

/* Evicts a key whose owner has not asked for an erasure, and notes that a reset is owed for it. */
static void drop(struct gpucrypt_keys *keys, struct gpucrypt_slot_state *state)
{
	keys->dropped_context = max(keys->dropped_context, state->context);
	clear(keys, state);
}

static struct gpucrypt_slot_state *load(struct gpucrypt_keys *keys, const struct gpucrypt_key *key,
					u16 *hint)
{
	struct gpucrypt_slot_state *state = evict(keys);
	struct gpucrypt_key_slot *slot;
	unsigned int i;

	if (!state)
		return NULL;
	drop(keys, state);
	if (!++keys->generation)
		keys->generation = 1;
	for (i = 0, slot = first_copy(keys, state); i < GPUCRYPT_KEY_COPIES; i++, slot++) {
		memcpy(slot->key, key->bytes, sizeof(slot->key));
		WRITE_ONCE(slot->generation, keys->generation);
	}
	state->generation = keys->generation;
	WRITE_ONCE(state->key_id, key->id);
	WRITE_ONCE(*hint, state - keys->states + 1);
	/* The key before any other CPU can name it. */
	atomic_set_release(&state->users, 1);
	gpucrypt_stat_inc(GPUCRYPT_STAT_KEY_LOADS);
	return state;
}

/*
 * Returns the key's slot with one more user, or NULL if every slot is in use. Call it with
 * a ring locked, which keeps the arena mapped.
 */
struct gpucrypt_slot_state *gpucrypt_keys_get(struct gpucrypt_keys *keys,
					      const struct gpucrypt_key *key, u16 *hint)
{
	struct gpucrypt_slot_state *state = pin(keys, key->id, READ_ONCE(*hint));

	if (!state) {
		spin_lock_irq(&keys->lock);
		state = pin(keys, key->id, *hint) ?: load(keys, key, hint);
		spin_unlock_irq(&keys->lock);
	}
	return state;
}

/* Cells that still name the slot fail, or get a wrong result. Nobody may want theirs. */
void gpucrypt_keys_erase(struct gpucrypt_keys *keys, const struct gpucrypt_key *key, u16 hint)
{
	struct gpucrypt_slot_state *state = hinted(keys, hint);

	lockdep_assert_held(&keys->lock);
	if (!keys->closed && state && state->key_id == key->id)
		clear(keys, state);
}

/* Drops callers' keys that have not been sent for @linger. Returns whether any others are left. */
bool gpucrypt_keys_drop_idle(struct gpucrypt_keys *keys, unsigned long linger)
{
	struct gpucrypt_slot_state *state;
	bool left = false;

	lockdep_assert_held(&keys->lock);
	for (state = keys->states; state < keys->states + keys->count && !keys->closed; state++) {
		if (!READ_ONCE(state->context))
			continue;
		if (time_before(jiffies, READ_ONCE(state->sent_at) + linger) ||
		    atomic_cmpxchg(&state->users, 0, -1)) {
			left = true;
			continue;
		}
		drop(keys, state);
		/* The empty slot before anyone can pin it. Pairs with pin(). */
		atomic_set_release(&state->users, 0);
	}
	return left;
}
