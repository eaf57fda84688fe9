/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The checksums of a request's input and result. The module, the worker and the GPU
 * all compile this file.
 *
 * A sum is the XOR of a term for each block of 16 bytes, so blocks can be summed in any
 * order and by any number of threads. A term multiplies the block's halves, after masking
 * each with a number that follows from the block's place and from a seed. So an error
 * changes each term by another amount, and equal errors in two places do not cancel.
 * It needs no vector register, table or branch on data. It is no defence against forgery.
 */
#ifndef GPUCRYPT_CHECKSUM_H
#define GPUCRYPT_CHECKSUM_H

#include "portable.h"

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

GPUCRYPT_ON_HOST GPUCRYPT_ON_GPU
static __always_inline __u64 gpucrypt_fold_product(__u64 a, __u64 b)
{
#if defined(__x86_64__) && !defined(__CUDACC__)
	/* In a loop, GCC 12 takes a 128-bit product through the stack. */
	__asm__("mulq %1" : "+a"(a), "+d"(b) : : "cc");
	return a ^ b;
#else
	const __uint128_t product = (__uint128_t)a * b;

	return (__u64)product ^ (__u64)(product >> 64);
#endif
}

/* For block number @place, whose little-endian halves are @low and @high. */
GPUCRYPT_ON_HOST GPUCRYPT_ON_GPU
static __always_inline __u64 gpucrypt_term(__u64 seed, __u32 place, __u64 low, __u64 high)
{
	return gpucrypt_fold_product(low ^ (seed + (place + 1) * GPUCRYPT_LOW_STEP),
				     high ^ (seed + (place + 1) * GPUCRYPT_HIGH_STEP));
}

/* Every term of the data depends on this, so no block passes with another key or operation. */
GPUCRYPT_ON_HOST GPUCRYPT_ON_GPU
static __always_inline __u64 gpucrypt_seed(__u64 key_sum, __u32 op)
{
	return key_sum + op * GPUCRYPT_OP_STEP;
}

/* For the input of one request in a run. So each of its blocks passes only with the right IV. */
GPUCRYPT_ON_HOST GPUCRYPT_ON_GPU
static __always_inline __u64 gpucrypt_iv_seed(__u64 iv_low, __u64 iv_high)
{
	return gpucrypt_term(0, 0, iv_low, iv_high);
}

/* The terms that tie both sums to one descriptor. @shape is its result_length or sector_shift. */
GPUCRYPT_ON_HOST GPUCRYPT_ON_GPU
static __always_inline __u64 gpucrypt_request_sum(__u64 iv_low, __u64 iv_high, __u32 cookie,
						  __u32 length, __u32 shape)
{
	return gpucrypt_term(0, 0, iv_low, iv_high) ^
	       gpucrypt_term(0, 1, (__u64)shape << 32 | length, cookie);
}

/* How far ahead of a copy its source is fetched. */
#define GPUCRYPT_LOOKAHEAD	2048U

/* The loop of the two functions below. Zeros follow a last, partial block. */
static __always_inline __u64 gpucrypt_sum_bytes(__u64 seed, __u32 first_place, const __u8 *data,
						__u32 length, bool copies, __u8 *copy)
{
	const unsigned long whole = length & ~15U;
	__u64 low_mask = seed + first_place * GPUCRYPT_LOW_STEP;
	__u64 high_mask = seed + first_place * GPUCRYPT_HIGH_STEP, sum = 0, low, high;
	unsigned long at = 0;

#define GPUCRYPT_SUM_BLOCK() do {								\
	__builtin_memcpy(&low, data + at, 8);							\
	__builtin_memcpy(&high, data + at + 8, 8);						\
	low_mask += GPUCRYPT_LOW_STEP;								\
	high_mask += GPUCRYPT_HIGH_STEP;							\
	/* Keeps the compiler from reading the data again, or from unfolding the masks. */	\
	__asm__ __volatile__("" : "+r"(low), "+r"(high), "+r"(low_mask), "+r"(high_mask));	\
	if (copies) {										\
		__builtin_memcpy(copy + at, &low, 8);						\
		__builtin_memcpy(copy + at + 8, &high, 8);					\
	}											\
	sum ^= gpucrypt_fold_product(low ^ low_mask, high ^ high_mask);				\
	at += 16;										\
} while (0)

	while (at != (whole & ~63UL)) {
		if (at + GPUCRYPT_LOOKAHEAD < whole)
			__builtin_prefetch(data + at + GPUCRYPT_LOOKAHEAD);
		GPUCRYPT_SUM_BLOCK();
		GPUCRYPT_SUM_BLOCK();
		GPUCRYPT_SUM_BLOCK();
		GPUCRYPT_SUM_BLOCK();
	}
	while (at != whole)
		GPUCRYPT_SUM_BLOCK();
#undef GPUCRYPT_SUM_BLOCK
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
	return sum ^ gpucrypt_term(seed, first_place + whole / 16, low, high);
}

static inline __u64 gpucrypt_sum(__u64 seed, const __u8 *data, __u32 length)
{
	return gpucrypt_sum_bytes(seed, 0, data, length, false, NULL);
}

/*
 * For the part of some data that starts at block @first_place. @to gets the very bytes that were
 * summed, even if those at @from change meanwhile.
 */
static inline __u64 gpucrypt_copy_and_sum(__u64 seed, __u32 first_place, __u8 *to, const __u8 *from,
					  __u32 length)
{
	return gpucrypt_sum_bytes(seed, first_place, from, length, true, to);
}

/* Call it a while before the above. It fetches up to a page, into the second-level cache. */
static inline void gpucrypt_prefetch(const __u8 *data, __u32 length)
{
	__u32 at;

	for (at = 0; at < gpucrypt_min(length, 4096); at += 64)
		__builtin_prefetch(data + at, 0, 2);
}

/* It is zero for no key. */
static inline __u64 gpucrypt_key_sum(const __u8 *key, __u32 length)
{
	return gpucrypt_sum(length, key, length);
}

#endif /* GPUCRYPT_CHECKSUM_H */
