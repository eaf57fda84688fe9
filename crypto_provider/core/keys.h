/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_KEYS_H
#define GPUCRYPT_KEYS_H

#include <linux/spinlock.h>

#include "arena.h"
#include "job.h"

struct gpucrypt_slot_state;

struct gpucrypt_keys {
	struct gpucrypt_slot_state *states;
	struct gpucrypt_key_slot *slots;	/* in the arena */
	unsigned int count;

	/* For the contents of slots, and what follows. A key may be freed with interrupts off. */
	spinlock_t lock;
	unsigned int hand;
	u32 generation;
	bool closed;
};

/* One queue's use of one slot. The count that all CPUs share has one for all its jobs. */
struct gpucrypt_key_hold {
	u64 key_id;
	u32 generation;
	u32 jobs;
};

void gpucrypt_keys_set(struct gpucrypt_key *key, const u8 *bytes, unsigned int length);

int gpucrypt_keys_init(struct gpucrypt_keys *keys, const struct gpucrypt_arena *arena);
void gpucrypt_keys_free(struct gpucrypt_keys *keys);
bool gpucrypt_keys_close(struct gpucrypt_keys *keys);

int gpucrypt_keys_get(struct gpucrypt_keys *keys, struct gpucrypt_key_hold *holds,
		      const struct gpucrypt_key *key, u16 *hint);
void gpucrypt_keys_put(struct gpucrypt_keys *keys, struct gpucrypt_key_hold *holds,
		       unsigned int slot);
bool gpucrypt_keys_in_use(struct gpucrypt_keys *keys, u64 key_id, u16 hint);
void gpucrypt_keys_erase(struct gpucrypt_keys *keys, const struct gpucrypt_key *key, u16 hint);

#endif /* GPUCRYPT_KEYS_H */
