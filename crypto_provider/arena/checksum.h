/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The checksums of a row's input and result. The module, the worker and the GPU
 * all compile this file.
 *
 * A sum is the XOR of a term for each block of 16 bytes, so blocks can be summed in any
 * order and by any number of threads. The block is first masked with numbers that follow from
 * its place and from a seed. Each of its four words is then multiplied by both its neighbours,
 * so that an error in one changes 64 bits of the term, by another amount in each place.
 * It needs no table or branch on data. It is no defence against forgery.
 */
#ifndef GPUCRYPT_CHECKSUM_H
#define GPUCRYPT_CHECKSUM_H

#include "../common/portable.h"

#ifdef __CUDACC__
#define GPUCRYPT_ON_HOST	__host__
#define GPUCRYPT_ON_GPU		__device__
#else
#define GPUCRYPT_ON_HOST
#define GPUCRYPT_ON_GPU
#endif

/* The fractions of the square roots of 3, 5 and 11. They are odd, and have no pattern. */
#define GPUCRYPT_LOW_STEP	0xbb67ae8584caa73bULL
#define GPUCRYPT_HIGH_STEP	0x3c6ef372fe94f82bULL
#define GPUCRYPT_OP_STEP	0x510e527fade682d1ULL

/* For block number @place, whose little-endian halves are @low and @high. */
GPUCRYPT_ON_HOST GPUCRYPT_ON_GPU
static __always_inline __u64 gpucrypt_term(__u64 seed, __u32 place, __u64 low, __u64 high)
{
	const __u64 first = low ^ (seed + (place + 1) * GPUCRYPT_LOW_STEP);
	const __u64 second = high ^ (seed + (place + 1) * GPUCRYPT_HIGH_STEP);
	const __u64 a = (__u32)first, b = first >> 32, c = (__u32)second, d = second >> 32;
	const __u64 across = b * c ^ d * a;

	return a * b ^ c * d ^ (across << 32 | across >> 32);
}

/*
 * The seed for a row's input. That for its result is one more. Every term depends on it, so no
 * block passes with another key, operation or IV, or in another cell or row. @shape is the row's
 * number in its cell plus 256 times its offset, and for a service the result's length.
 */
GPUCRYPT_ON_HOST GPUCRYPT_ON_GPU
static __always_inline __u64 gpucrypt_seed(__u64 key_sum, __u32 op, __u64 iv_low, __u64 iv_high,
					   __u32 cell, __u32 shape)
{
	return key_sum + op * GPUCRYPT_OP_STEP + gpucrypt_term(0, 0, iv_low, iv_high) +
	       gpucrypt_term(0, 1, shape, cell);
}

/* The loop of the two functions below. Zeros follow a last, partial block. */
static __always_inline __u64 gpucrypt_sum_bytes(__u64 seed, const __u8 *data, __u32 length,
						bool copies, __u8 *copy)
{
	const unsigned long whole = length & ~15U;
	__u64 sum = 0, low, high;
	unsigned long at;

	for (at = 0; at != whole; at += 16) {
		__builtin_memcpy(&low, data + at, 8);
		__builtin_memcpy(&high, data + at + 8, 8);
		/* Keeps the compiler from reading the data again. */
		__asm__ __volatile__("" : "+r"(low), "+r"(high));
		if (copies) {
			__builtin_memcpy(copy + at, &low, 8);
			__builtin_memcpy(copy + at + 8, &high, 8);
		}
		sum ^= gpucrypt_term(seed, at / 16, low, high);
	}
	if (whole == length)
		return sum;
	low = 0;
	high = 0;
	for (at = 0; at < length - whole; at++) {
		__u64 byte = data[whole + at];

		__asm__ __volatile__("" : "+r"(byte));
		if (copies)
			copy[whole + at] = byte;
		low |= at < 8 ? byte << 8 * at : 0;
		high |= at < 8 ? 0 : byte << 8 * (at - 8);
	}
	return sum ^ gpucrypt_term(seed, whole / 16, low, high);
}

static inline __u64 gpucrypt_sum(__u64 seed, const __u8 *data, __u32 length)
{
	return gpucrypt_sum_bytes(seed, data, length, false, NULL);
}

/* @to gets the very bytes that were summed, even if those at @from change meanwhile. */
static inline __u64 gpucrypt_copy_and_sum(__u64 seed, __u8 *to, const __u8 *from, __u32 length)
{
	return gpucrypt_sum_bytes(seed, from, length, true, to);
}

/* It is zero for no key. */
static inline __u64 gpucrypt_key_sum(const __u8 *key, __u32 length)
{
	return gpucrypt_sum(length, key, length);
}

#endif /* GPUCRYPT_CHECKSUM_H */
