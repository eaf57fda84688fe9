// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Maps a worker's memory: pages of a process, or the window of an ivshmem device. */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/pci.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "arena.h"

#define IVSHMEM_DEVICE	0x1110
#define IVSHMEM_BAR	2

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

static int map_ivshmem(struct gpucrypt_arena *arena, u64 address)
{
	struct pci_dev *device = NULL;
	int err = -ENODEV;

	if (address >> 16 <= INT_MAX)
		device = pci_get_domain_bus_and_slot(address >> 16, (u8)(address >> 8), (u8)address);
	if (!device || device->vendor != PCI_VENDOR_ID_REDHAT_QUMRANET ||
	    device->device != IVSHMEM_DEVICE)
		goto undo_get;
	err = -EINVAL;
	if (pci_resource_len(device, IVSHMEM_BAR) < arena->layout.size)
		goto undo_get;
	err = pci_enable_device_mem(device);
	if (err)
		goto undo_get;
	err = pci_request_region(device, IVSHMEM_BAR, KBUILD_MODNAME);
	if (err)
		goto undo_enable;
	/* It is the host's RAM, whatever the bus says. */
	arena->base = memremap(pci_resource_start(device, IVSHMEM_BAR), arena->layout.size,
			       MEMREMAP_WB);
	err = -ENOMEM;
	if (!arena->base)
		goto undo_request;
	arena->device = device;
	arena->first_pfn = PHYS_PFN(pci_resource_start(device, IVSHMEM_BAR));
	return 0;

undo_request:
	pci_release_region(device, IVSHMEM_BAR);
undo_enable:
	pci_disable_device(device);
undo_get:
	pci_dev_put(device);
	return err;
}

/* Writes nothing to the memory. */
int gpucrypt_arena_map(struct gpucrypt_arena *arena, const struct gpucrypt_attach *request)
{
	int err = -EINVAL;

	if (!gpucrypt_geometry_valid(&request->geometry))
		return -EINVAL;
	arena->geometry = request->geometry;
	arena->layout = gpucrypt_layout_of(&arena->geometry);
	if (request->size < arena->layout.size)
		return -EINVAL;

	if (request->memory == GPUCRYPT_MEMORY_USER)
		err = map_user(arena, request->address);
	else if (request->memory == GPUCRYPT_MEMORY_IVSHMEM)
		err = map_ivshmem(arena, request->address);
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

void gpucrypt_arena_unmap(struct gpucrypt_arena *arena)
{
	if (arena->pages) {
		vunmap(arena->base);
		unpin_user_pages_dirty_lock(arena->pages, arena_pages(arena), true);
		kvfree(arena->pages);
	} else {
		memunmap(arena->base);
		pci_release_region(arena->device, IVSHMEM_BAR);
		pci_disable_device(arena->device);
		pci_dev_put(arena->device);
	}
	arena->base = NULL;
	arena->control = NULL;
}

/* Clears all but the control page. No result may be read afterwards. */
void gpucrypt_arena_wipe(struct gpucrypt_arena *arena)
{
	u64 offset;

	for (offset = arena->layout.keys; offset < arena->layout.size; offset += SZ_256K) {
		memzero_explicit(arena->base + offset,
				 min_t(u64, SZ_256K, arena->layout.size - offset));
		cond_resched();
	}
}
