/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How a producer waits for results. A GPU cannot interrupt it, so it polls:
 * briefly in a loop, then with ever longer naps. The module and the load
 * generator both compile this file.
 */
#ifndef GPUCRYPT_NAPS_H
#define GPUCRYPT_NAPS_H

#include "ring.h"

/* Covers the round trip of a request of 16 KiB. */
#define GPUCRYPT_SPIN_NS	25000
#define GPUCRYPT_MIN_NAP_US	20U
#define GPUCRYPT_MAX_NAP_US	1000U
/* A ring moves under 4 KiB a microsecond, so a nap at this rate leaves it most of its work. */
#define GPUCRYPT_BYTES_PER_NAP_US	16384U

/* Returns the next nap, or zero to spin instead. Clear @state whenever results arrive. */
static inline __u32 gpucrypt_next_nap_us(const struct gpucrypt_ring *ring, __u32 *state)
{
	const __u32 affordable = gpucrypt_load(&ring->reserved_bytes) / GPUCRYPT_BYTES_PER_NAP_US;
	const __u32 nap = *state || affordable < GPUCRYPT_MIN_NAP_US ? *state : affordable;
	const __u32 longer = nap ? nap + nap / 2 : GPUCRYPT_MIN_NAP_US;

	*state = longer < GPUCRYPT_MAX_NAP_US ? longer : GPUCRYPT_MAX_NAP_US;
	return nap;
}

#endif /* GPUCRYPT_NAPS_H */
