// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Replaces part of arch/um/os-Linux/smp.c. Stock User-Mode Linux makes a system call, under a
 * lock that the whole process shares, whenever it masks interrupts or idles. Here masking is a
 * flag, interrupts between CPUs are bits in memory, and an idle CPU polls those bits.
 */

struct mailbox {
	_Alignas(128) unsigned int vectors;
	unsigned int polling;
	long long idle_since_ns;
	long long idle_ns;
};

static struct mailbox mailboxes[CONFIG_NR_CPUS];

int os_send_ipi(int cpu, int vector)
{
	struct mailbox *box = &mailboxes[cpu];

	/* Either we see that it has stopped polling, or it sees the vector. */
	if (__atomic_fetch_or(&box->vectors, 1U << vector, __ATOMIC_SEQ_CST) ||
	    __atomic_load_n(&box->polling, __ATOMIC_SEQ_CST))
		return 0;
	return pthread_kill(cpu_threads[cpu], IPI_SIGNAL);
}

static void empty_mailbox(void)
{
	struct mailbox *box = &mailboxes[uml_curr_cpu()];
	unsigned int vectors;

	while (signals_enabled && __atomic_load_n(&box->vectors, __ATOMIC_RELAXED)) {
		signals_enabled = 0;
		vectors = __atomic_exchange_n(&box->vectors, 0, __ATOMIC_SEQ_CST);
		for (int vector = 0; vectors >> vector; vector++)
			if (vectors >> vector & 1)
				uml_ipi_handler(vector);
		signals_enabled = 1;
		barrier();
	}
}

void os_local_ipi_disable(void)
{
}

void os_local_ipi_enable(void)
{
	static __thread bool listening;

	if (!listening)
		listening = !change_sig(IPI_SIGNAL, 1);
	empty_mailbox();
}

static void ipi_sig_handler(int number, siginfo_t *info, void *context)
{
	int saved = errno;

	empty_mailbox();
	errno = saved;
}

void os_idle_sleep(void)
{
	struct mailbox *box = &mailboxes[uml_curr_cpu()];

	box->idle_since_ns = os_nsecs();
	__atomic_store_n(&box->polling, 1, __ATOMIC_SEQ_CST);
	while (!__atomic_load_n(&box->vectors, __ATOMIC_SEQ_CST) && !timer_alarm_pending() &&
	       !uml_need_resched())
		__builtin_ia32_pause();
	__atomic_store_n(&box->polling, 0, __ATOMIC_SEQ_CST);
	box->idle_ns += os_nsecs() - box->idle_since_ns;
}

long long native_idle_ns(void)
{
	long long total = 0, now = os_nsecs();

	for (struct mailbox *box = mailboxes; box < mailboxes + CONFIG_NR_CPUS; box++)
		total += box->idle_ns + (box->polling ? now - box->idle_since_ns : 0);
	return total;
}
