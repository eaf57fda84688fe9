// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Goes into arch/um/os-Linux/smp.c. A CPU finds its number through %gs, as it does on x86. */
#include <asm/prctl.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static pid_t thread_ids[CONFIG_NR_CPUS];

static void become_cpu(int cpu)
{
	static __thread int number;

	number = cpu;
	thread_ids[cpu] = gettid();
	syscall(SYS_arch_prctl, ARCH_SET_GS, &number);
}

static void __attribute__((constructor)) become_first_cpu(void)
{
	become_cpu(0);
}
