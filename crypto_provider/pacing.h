/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How a producer waits for results. A GPU cannot interrupt it, so it polls:
 * briefly in a loop, then with ever longer naps. The module and the load
 * generator both compile this file.
 */
#ifndef GPUCRYPT_PACING_H
#define GPUCRYPT_PACING_H

#include "ring.h"

#define GPUCRYPT_REAP_BATCH	16
/* A little more than one request's round trip. */
#define GPUCRYPT_SPIN_NS	15000
#define GPUCRYPT_MIN_NAP_US	20U
#define GPUCRYPT_MAX_NAP_US	1000U
/* With so many pages in flight, the GPU has work for longer than a nap. */
#define GPUCRYPT_DEEP_PAGES	256U

/* Returns the next nap, or zero to spin instead. Clear @state whenever results arrive. */
static inline __u32 gpucrypt_next_nap_us(const struct gpucrypt_ring *ring, __u32 *state)
{
	const bool deep = ring->depth - gpucrypt_load(&ring->free_pages) >= GPUCRYPT_DEEP_PAGES;
	const __u32 nap = *state || !deep ? *state : GPUCRYPT_MIN_NAP_US;
	const __u32 longer = nap ? nap + nap / 2 : GPUCRYPT_MIN_NAP_US;

	*state = longer < GPUCRYPT_MAX_NAP_US ? longer : GPUCRYPT_MAX_NAP_US;
	return nap;
}

#endif /* GPUCRYPT_PACING_H */
