/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Becomes arch/um/include/asm/percpu.h. As on x86, adding to a per-CPU counter is one
 * instruction, which no interrupt can split. This kernel does not preempt.
 */
#ifndef NATIVE_PERCPU_H
#define NATIVE_PERCPU_H

#define this_cpu_add_4(variable, amount) \
	({ asm volatile("addl %1, %0" : "+m"(*raw_cpu_ptr(&(variable))) : "er"((u32)(amount))); })
#define this_cpu_add_8(variable, amount) \
	({ asm volatile("addq %1, %0" : "+m"(*raw_cpu_ptr(&(variable))) : "er"((u64)(amount))); })

#include <asm-generic/percpu.h>

#endif
