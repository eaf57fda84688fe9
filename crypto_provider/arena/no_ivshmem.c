// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Takes the place of ivshmem.c in a kernel without PCI. */
#include <linux/errno.h>

#include "arena/arena.h"

int gpucrypt_ivshmem_register(void)
{
	return 0;
}

void gpucrypt_ivshmem_unregister(void)
{
}

int gpucrypt_ivshmem_map(struct gpucrypt_arena *arena, u64 address)
{
	return -ENODEV;
}

void gpucrypt_ivshmem_unmap(struct gpucrypt_arena *arena)
{
}
