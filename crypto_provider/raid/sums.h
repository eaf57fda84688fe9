/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_RAID_SUMS_H
#define GPUCRYPT_RAID_SUMS_H

#include <linux/types.h>

#include "../uapi/gpucrypt_parity.h"

#define GPUCRYPT_MAX_BLOCKS 255U

/* A job of the parity service, by address. An output may be one of the blocks. */
struct gpucrypt_sums {
	struct gpucrypt_parity shape;
	u8 *outputs[2];		/* for a check, the first takes a byte for each sector */
	const u8 *coefficients;	/* two for each block */
	void **blocks;
};

int gpucrypt_sums_init(void);
void gpucrypt_sums_exit(void);
void gpucrypt_sums_compute(const struct gpucrypt_sums *sums);

#endif /* GPUCRYPT_RAID_SUMS_H */
