// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The counters: their names and sums. */
#include "common/common.h"

DEFINE_PER_CPU(struct gpucrypt_stats, gpucrypt_stats);

static const char *const names[GPUCRYPT_STAT_COUNT] = {
	[GPUCRYPT_STAT_OFFLOADED] = "offloaded",
	[GPUCRYPT_STAT_CPU] = "cpu",
	[GPUCRYPT_STAT_REPLAYED] = "replayed",
	[GPUCRYPT_CPU_DISABLED] = "cpu_disabled",
	[GPUCRYPT_CPU_VOLUME_NEVER] = "cpu_volume_never",
	[GPUCRYPT_CPU_HELD] = "cpu_held",
	[GPUCRYPT_CPU_BYPASSED] = "cpu_bypassed",
	[GPUCRYPT_CPU_NO_WORKER] = "cpu_no_worker",
	[GPUCRYPT_CPU_RESETTING] = "cpu_resetting",
	[GPUCRYPT_CPU_EXCLUDED] = "cpu_excluded",
	[GPUCRYPT_CPU_ORDERED] = "cpu_ordered",
	[GPUCRYPT_CPU_UNFORESEEN] = "cpu_unforeseen",
	[GPUCRYPT_CPU_UNRECOGNISED] = "cpu_unrecognised",
	[GPUCRYPT_CPU_CHEAPER] = "cpu_cheaper",
	[GPUCRYPT_CPU_SOONER] = "cpu_sooner",
	[GPUCRYPT_CPU_LATE] = "cpu_late",
	[GPUCRYPT_CPU_MISSED] = "cpu_missed",
	[GPUCRYPT_CPU_CROWDED] = "cpu_crowded",
	[GPUCRYPT_CPU_RING_FULL] = "cpu_ring_full",
	[GPUCRYPT_CPU_NO_KEY_SLOT] = "cpu_no_key_slot",
	[GPUCRYPT_CPU_NO_CHECK_BUFFER] = "cpu_no_check_buffer",
	[GPUCRYPT_CPU_UNKNOWN_IV] = "cpu_unknown_iv",
	[GPUCRYPT_CPU_TOO_LONG] = "cpu_too_long",
	[GPUCRYPT_CPU_IRQS_OFF] = "cpu_irqs_off",
	[GPUCRYPT_CPU_NO_WORK] = "cpu_no_work",
	[GPUCRYPT_STAT_OFFLOADED_BYTES] = "bytes_offloaded",
	[GPUCRYPT_STAT_CPU_BYTES] = "bytes_cpu",
	[GPUCRYPT_STAT_FROM_SOFTIRQ] = "from_softirq",
	[GPUCRYPT_STAT_VERIFIED] = "verified",
	[GPUCRYPT_STAT_MISMATCHES] = "mismatches",
	[GPUCRYPT_STAT_KEY_LOADS] = "key_loads",
	[GPUCRYPT_STAT_WAKEUPS] = "wakeups",
	[GPUCRYPT_STAT_ATTACHMENTS] = "attachments",
	[GPUCRYPT_STAT_TIMEOUTS] = "timeouts",
	[GPUCRYPT_STAT_RESETS] = "resets",
};

const char *gpucrypt_stat_name(enum gpucrypt_stat stat)
{
	return names[stat];
}

u64 gpucrypt_stats_sum(struct gpucrypt_stats __percpu *stats, enum gpucrypt_stat stat)
{
	int first = stat == GPUCRYPT_STAT_CPU ? GPUCRYPT_CPU_DISABLED : stat;
	int last = stat == GPUCRYPT_STAT_CPU ? GPUCRYPT_CPU_NO_WORK : stat;
	u64 sum = 0;
	int cpu, part;

	for (part = first; part <= last; part++)
		for_each_possible_cpu(cpu)
			sum += READ_ONCE(per_cpu_ptr(stats, cpu)->values[part]);
	return sum;
}
