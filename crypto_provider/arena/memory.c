// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Maps and wipes a worker's memory: pages of a process, or the window of an ivshmem device. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "arena/arena.h"

static unsigned long arena_pages(const struct gpucrypt_arena *arena)
{
	return PFN_UP(arena->layout.size);
}

static int map_user(struct gpucrypt_arena *arena, u64 address)
{
	long count = arena_pages(arena), pinned;
	struct page **pages;
	int err = -EFAULT;

	if (!PAGE_ALIGNED(address) || address != (unsigned long)address)
		return -EINVAL;
	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	pinned = pin_user_pages_fast(address, count, FOLL_WRITE | FOLL_LONGTERM, pages);
	if (pinned == count) {
		arena->base = vmap(pages, count, VM_MAP, PAGE_KERNEL);
		err = -ENOMEM;
	}
	if (!arena->base) {
		if (pinned > 0)
			unpin_user_pages(pages, pinned);
		kvfree(pages);
		return pinned == -ENOMEM ? -ENOMEM : err;
	}
	arena->pages = pages;
	arena->first_pfn = page_to_pfn(pages[0]);
	return 0;
}

/* Writes nothing to the memory. Follow it with gpucrypt_arena_guard() or _unmap(). */
int gpucrypt_arena_map(struct gpucrypt_arena *arena, const struct gpucrypt_attach *request)
{
	int err = -EINVAL;

	if (!gpucrypt_geometry_valid(&request->geometry))
		return -EINVAL;
	mutex_init(&arena->map_lock);
	init_completion(&arena->settled);
	arena->geometry = request->geometry;
	arena->layout = gpucrypt_layout_of(&arena->geometry);
	if (request->size < arena->layout.size)
		return -EINVAL;

	if (request->memory == GPUCRYPT_MEMORY_USER)
		err = map_user(arena, request->address);
	else if (request->memory == GPUCRYPT_MEMORY_IVSHMEM)
		err = gpucrypt_ivshmem_map(arena, request->address);
	if (err)
		return err;

	arena->control = (struct gpucrypt_control *)arena->base;
	if (READ_ONCE(arena->control->magic) != GPUCRYPT_MAGIC ||
	    memcmp(arena->control->arena_id, request->arena_id, sizeof(request->arena_id))) {
		gpucrypt_arena_unmap(arena);
		return -ENXIO;
	}
	return 0;
}

/* Before the memory is taken away, @revoke is called, and must stop all use of it but wiping. */
void gpucrypt_arena_guard(struct gpucrypt_arena *arena, void (*revoke)(struct gpucrypt_arena *))
{
	arena->revoke = revoke;
	complete_all(&arena->settled);
}

void gpucrypt_arena_unmap(struct gpucrypt_arena *arena)
{
	if (!arena->revoke)
		complete_all(&arena->settled);
	if (arena->pages) {
		vunmap(arena->base);
		unpin_user_pages_dirty_lock(arena->pages, arena_pages(arena), true);
		kvfree(arena->pages);
	} else {
		gpucrypt_ivshmem_unmap(arena);
	}
	arena->base = NULL;
	arena->control = NULL;
}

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
