// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Takes the place of the module's arena/no_ivshmem.c, and is all that differs from the
 * module that ships. An arena's address is a descriptor of the host process that we are.
 */
#include <linux/mman.h>
#include <linux/pfn.h>

#include "arena/arena.h"
#include "../../host.h"

int gpucrypt_ivshmem_register(void)
{
	return 0;
}

void gpucrypt_ivshmem_unregister(void)
{
}

int gpucrypt_ivshmem_map(struct gpucrypt_arena *arena, u64 address)
{
	long base = syscall(HOST_MMAP, 0L, arena->layout.size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_POPULATE, address, 0L);

	if (base == -1)
		return -ENODEV;
	arena->base = (u8 *)base;
	arena->first_pfn = PFN_DOWN(base);
	return 0;
}

void gpucrypt_ivshmem_unmap(struct gpucrypt_arena *arena)
{
	syscall(HOST_MUNMAP, arena->base, arena->layout.size);
}
