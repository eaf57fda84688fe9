/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_MAPPING_H
#define GPUCRYPT_MAPPING_H

#include "arena.h"

int gpucrypt_arena_map(struct gpucrypt_arena *arena, const struct gpucrypt_attach *request);
void gpucrypt_arena_guard(struct gpucrypt_arena *arena, void (*revoke)(struct gpucrypt_arena *));
void gpucrypt_arena_unmap(struct gpucrypt_arena *arena);

#endif /* GPUCRYPT_MAPPING_H */
