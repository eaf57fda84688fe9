/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the headers that also compile in user space need. */
#ifndef GPUCRYPT_PORTABLE_H
#define GPUCRYPT_PORTABLE_H

#ifdef __KERNEL__

#include <asm/barrier.h>
#include <linux/string.h>
#include <linux/types.h>

/* The other side may be a GPU or the host, so a uniprocessor needs these as well. */
#define gpucrypt_load_acquire(p)	virt_load_acquire(p)
#define gpucrypt_store_release(p, v)	virt_store_release(p, v)	/* paired at each use */
#define gpucrypt_full_fence()		virt_mb()			/* paired at each use */
#define gpucrypt_load(p)		READ_ONCE(*(p))
#define gpucrypt_store(p, v)		WRITE_ONCE(*(p), v)

#else

#include <linux/types.h>
#include <stdbool.h>
#include <string.h>

#define gpucrypt_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define gpucrypt_store_release(p, v)	__atomic_store_n(p, v, __ATOMIC_RELEASE)
#define gpucrypt_full_fence()		__atomic_thread_fence(__ATOMIC_SEQ_CST)
#define gpucrypt_load(p)		__atomic_load_n(p, __ATOMIC_RELAXED)
#define gpucrypt_store(p, v)		__atomic_store_n(p, v, __ATOMIC_RELAXED)

#endif

static inline __u32 gpucrypt_min(__u32 a, __u32 b)
{
	return a < b ? a : b;
}

static inline __u32 gpucrypt_max(__u32 a, __u32 b)
{
	return a > b ? a : b;
}

#endif /* GPUCRYPT_PORTABLE_H */
