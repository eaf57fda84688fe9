/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Included before every file. User-Mode Linux's memcpy_flushcache() is a plain copy; x86's is this. */
#define __HAVE_ARCH_MEMCPY_FLUSHCACHE

static inline void memcpy_flushcache(void *to, const void *from, unsigned long length)
{
	unsigned long at;

#pragma GCC unroll 4
	for (at = 0; at < length / 8 * 8; at += 8)
		asm volatile("movnti %1, %0" : "=m"(*(long *)(to + at)) : "r"(*(long *)(from + at)));
	for (; at < length; at++)
		*(char *)(to + at) = *(char *)(from + at);
}
