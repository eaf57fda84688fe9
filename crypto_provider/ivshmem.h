/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_IVSHMEM_H
#define GPUCRYPT_IVSHMEM_H

#include <linux/errno.h>

#include "arena.h"

#ifdef CONFIG_PCI
int gpucrypt_ivshmem_register(void);
void gpucrypt_ivshmem_unregister(void);
int gpucrypt_ivshmem_map(struct gpucrypt_arena *arena, u64 address);
void gpucrypt_ivshmem_unmap(struct gpucrypt_arena *arena);
#else
static inline int gpucrypt_ivshmem_register(void) { return 0; }
static inline void gpucrypt_ivshmem_unregister(void) {}
static inline int gpucrypt_ivshmem_map(struct gpucrypt_arena *a, u64 address) { return -ENODEV; }
static inline void gpucrypt_ivshmem_unmap(struct gpucrypt_arena *arena) {}
#endif

#endif /* GPUCRYPT_IVSHMEM_H */
