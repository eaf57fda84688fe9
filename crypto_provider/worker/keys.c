// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An arena's key table is a cache, since eCryptfs has a key for every file. */
#include <linux/slab.h>

#include "worker/worker.h"

struct gpucrypt_slot_state {
	atomic_t users;		/* queues that hold it; -1 while it changes hands */
	u32 generation;
	u64 key_id;
	bool recent;
} ____cacheline_aligned;

/* Follow gpucrypt_erasure_forget() with it. @length is GPUCRYPT_MAX_KEY at most. */
void gpucrypt_keys_set(struct gpucrypt_key *key, const u8 *bytes, unsigned int length)
{
	static atomic64_t last_id;

	memcpy(key->bytes, bytes, length);
	key->length = length;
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

void gpucrypt_keys_free(struct gpucrypt_keys *keys)
{
	kvfree(keys->states);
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

static struct gpucrypt_slot_state *hold(struct gpucrypt_keys *keys, u64 key_id, u16 hint)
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

static struct gpucrypt_slot_state *load(struct gpucrypt_keys *keys, const struct gpucrypt_key *key,
					u16 *hint)
{
	struct gpucrypt_slot_state *state = evict(keys);
	struct gpucrypt_key_slot *slot;

	if (!state)
		return NULL;
	if (!++keys->generation)
		keys->generation = 1;
	slot = &keys->slots[state - keys->states];
	memcpy(slot->key, key->bytes, sizeof(slot->key));
	WRITE_ONCE(slot->generation, keys->generation);
	state->generation = keys->generation;
	WRITE_ONCE(state->key_id, key->id);
	WRITE_ONCE(*hint, state - keys->states + 1);
	/* The key before any other CPU can name it. */
	atomic_set_release(&state->users, 1);
	gpucrypt_stat_inc(GPUCRYPT_STAT_KEY_LOADS);
	return state;
}

/*
 * Returns a slot that has the key until gpucrypt_keys_put(), or -ENOSPC if every slot is in
 * use. @holds belongs to a queue whose ring is locked, which also keeps the arena mapped.
 */
int gpucrypt_keys_get(struct gpucrypt_keys *keys, struct gpucrypt_key_hold *holds,
		      const struct gpucrypt_key *key, u16 *hint)
{
	unsigned int slot = READ_ONCE(*hint) - 1;
	struct gpucrypt_slot_state *state;

	if (slot < keys->count && holds[slot].jobs && holds[slot].key_id == key->id) {
		holds[slot].jobs++;
		return slot;
	}
	state = hold(keys, key->id, slot + 1);
	if (!state) {
		spin_lock_irq(&keys->lock);
		state = hold(keys, key->id, *hint) ?: load(keys, key, hint);
		spin_unlock_irq(&keys->lock);
	}
	if (!state)
		return -ENOSPC;
	slot = state - keys->states;
	holds[slot].key_id = key->id;
	holds[slot].generation = state->generation;
	if (holds[slot].jobs++)
		atomic_dec(&state->users);
	return slot;
}

void gpucrypt_keys_put(struct gpucrypt_keys *keys, struct gpucrypt_key_hold *holds,
		       unsigned int slot)
{
	if (!--holds[slot].jobs)
		atomic_dec_return_release(&keys->states[slot].users);
}

bool gpucrypt_keys_in_use(struct gpucrypt_keys *keys, u64 key_id, u16 hint)
{
	struct gpucrypt_slot_state *state = hinted(keys, hint);

	/* The jobs' pages are free by then. Pairs with the release in gpucrypt_keys_put(). */
	return state && atomic_read_acquire(&state->users) && READ_ONCE(state->key_id) == key_id;
}

/* No job may be using the key. */
void gpucrypt_keys_erase(struct gpucrypt_keys *keys, const struct gpucrypt_key *key, u16 hint)
{
	struct gpucrypt_slot_state *state = hinted(keys, hint);

	lockdep_assert_held(&keys->lock);
	if (!keys->closed && state && state->key_id == key->id) {
		WRITE_ONCE(state->key_id, 0);
		WRITE_ONCE(state->recent, false);
		memzero_explicit(&keys->slots[hint - 1], sizeof(*keys->slots));
	}
}
