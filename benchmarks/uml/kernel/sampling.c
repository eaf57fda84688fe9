// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Goes into arch/um/os-Linux/smp.c. A host timer for each CPU reports where that CPU is.
 * Its signal is never masked, so it also sees code that runs with interrupts off.
 */
#include <time.h>
#include <ucontext.h>

static void (*take_sample)(unsigned long address);

static void sample_sig_handler(int number, siginfo_t *info, void *context)
{
	take_sample(((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
}

/* A period of zero stops it. */
void native_sample_cpus(void (*take)(unsigned long address), long period_ns)
{
	static timer_t timers[CONFIG_NR_CPUS];
	struct sigaction action = {
		.sa_sigaction = sample_sig_handler,
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
	};
	struct itimerspec times = { { 0, period_ns }, { 0, period_ns } };
	bool first = !take_sample;

	take_sample = take;
	sigfillset(&action.sa_mask);
	sigaction(SIGPROF, &action, NULL);
	for (int cpu = 0; cpu < uml_ncpus; cpu++) {
		struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF };

		event._sigev_un._tid = thread_ids[cpu];
		if (first)
			timer_create(CLOCK_MONOTONIC, &event, &timers[cpu]);
		timer_settime(timers[cpu], 0, &times, NULL);
	}
}
