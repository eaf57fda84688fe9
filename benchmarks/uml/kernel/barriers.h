/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Goes into arch/x86/um/asm/barrier.h, which otherwise makes a fence instruction of every barrier
 * between CPUs, even of an acquire. x86 keeps all order but that of a store before a load.
 */
#define __smp_mb() \
	({ asm volatile("lock addl $0, -4(%%rsp)" : : : "memory", "cc"); })
#define __smp_rmb()			barrier()
#define __smp_wmb()			barrier()
#define __smp_mb__before_atomic()	barrier()
#define __smp_mb__after_atomic()	barrier()
#define __smp_store_release(p, v)	do { barrier(); WRITE_ONCE(*(p), v); } while (0)
#define __smp_load_acquire(p)		({ __auto_type __loaded = READ_ONCE(*(p)); barrier(); __loaded; })
