/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_IVSHMEM_H
#define GPUCRYPT_IVSHMEM_H

#include "arena.h"

int gpucrypt_ivshmem_register(void);
void gpucrypt_ivshmem_unregister(void);
int gpucrypt_ivshmem_map(struct gpucrypt_arena *arena, u64 address);
void gpucrypt_ivshmem_unmap(struct gpucrypt_arena *arena);

#endif /* GPUCRYPT_IVSHMEM_H */
