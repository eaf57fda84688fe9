/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Goes into arch/um/include/shared/smp.h: what the other files here add to the kernel. */

static inline int uml_curr_cpu(void)
{
	int cpu;

	asm volatile("movl %%gs:0, %0" : "=r"(cpu));
	return cpu;
}

long long native_idle_ns(void);
void native_sample_cpus(void (*take)(unsigned long address), long period_ns);
