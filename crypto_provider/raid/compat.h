/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel's parity functions, under the names that they have in Linux 7.3. */
#ifndef GPUCRYPT_RAID_COMPAT_H
#define GPUCRYPT_RAID_COMPAT_H

#include <linux/minmax.h>
#include <linux/raid/pq.h>
#include <linux/raid/xor.h>

#ifdef GPUCRYPT_HAVE_PQ_TABLES
#include <linux/raid/pq_tables.h>
#endif

#ifndef GPUCRYPT_HAVE_GEN_SYNDROME
static inline void raid6_gen_syndrome(int disks, size_t bytes, void **blocks)
{
	raid6_call.gen_syndrome(disks, bytes, blocks);
}
#endif

#ifndef GPUCRYPT_HAVE_XOR_GEN
static inline void xor_gen(void *sum, void **blocks, unsigned int count, unsigned int bytes)
{
	unsigned int i;

	for (i = 0; i < count; i += MAX_XOR_BLOCKS)
		xor_blocks(min_t(unsigned int, count - i, MAX_XOR_BLOCKS), bytes, sum, blocks + i);
}
#endif

#endif /* GPUCRYPT_RAID_COMPAT_H */
