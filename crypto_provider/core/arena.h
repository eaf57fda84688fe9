/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_ARENA_H
#define GPUCRYPT_ARENA_H

#include <linux/completion.h>
#include <linux/mutex.h>

#include "../uapi/gpucrypt.h"

struct gpucrypt_arena {
	u8 *base;
	struct gpucrypt_control *control;	/* the same address */
	struct gpucrypt_geometry geometry;
	struct gpucrypt_layout layout;
	unsigned long first_pfn;

	/* One of these backs it. */
	struct page **pages;
	struct pci_dev *device;

	/* A device can be unplugged. */
	struct completion settled;	/* the attach has set @revoke, or has failed */
	void (*revoke)(struct gpucrypt_arena *arena);
	struct mutex map_lock;		/* keeps @base mapped during a wipe */
};

void gpucrypt_arena_wipe(struct gpucrypt_arena *arena);

#endif /* GPUCRYPT_ARENA_H */
