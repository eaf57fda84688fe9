// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "arena.h"

/* Clears all but the control page. No result may be read afterwards. */
void gpucrypt_arena_wipe(struct gpucrypt_arena *arena)
{
	u64 offset;

	mutex_lock(&arena->map_lock);
	for (offset = arena->layout.keys; arena->base && offset < arena->layout.size;
	     offset += SZ_256K) {
		memzero_explicit(arena->base + offset,
				 min_t(u64, SZ_256K, arena->layout.size - offset));
		cond_resched();
	}
	mutex_unlock(&arena->map_lock);
}
