/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_STATS_H
#define GPUCRYPT_STATS_H

#include <linux/percpu.h>
#include <linux/sysfs.h>

enum gpucrypt_stat {
	/* Each request lands in exactly one of these. */
	GPUCRYPT_STAT_OFFLOADED,
	GPUCRYPT_STAT_CPU,
	GPUCRYPT_STAT_REPLAYED,

	/* Why a request stayed on the CPU. GPUCRYPT_STAT_CPU is their sum. */
	GPUCRYPT_CPU_DISABLED,
	GPUCRYPT_CPU_NO_WORKER,
	GPUCRYPT_CPU_ORDERED,
	GPUCRYPT_CPU_UNMEASURED,
	GPUCRYPT_CPU_CHEAPER,
	GPUCRYPT_CPU_SOONER,
	GPUCRYPT_CPU_RING_FULL,
	GPUCRYPT_CPU_NO_KEY_SLOT,
	GPUCRYPT_CPU_NO_CHECK_BUFFER,
	GPUCRYPT_CPU_NO_THREAD,
	GPUCRYPT_CPU_UNKNOWN_IV,
	GPUCRYPT_CPU_TOO_LONG,
	GPUCRYPT_CPU_IRQS_OFF,
	GPUCRYPT_CPU_NO_WORK,

	GPUCRYPT_STAT_OFFLOADED_BYTES,
	GPUCRYPT_STAT_CPU_BYTES,
	GPUCRYPT_STAT_FROM_SOFTIRQ,
	GPUCRYPT_STAT_VERIFIED,
	GPUCRYPT_STAT_MISMATCHES,
	GPUCRYPT_STAT_KEY_LOADS,
	GPUCRYPT_STAT_WAKEUPS,
	GPUCRYPT_STAT_CALLBACK_BATCHES,
	GPUCRYPT_STAT_ATTACHMENTS,
	GPUCRYPT_STAT_TIMEOUTS,
	GPUCRYPT_STAT_COUNT
};

struct gpucrypt_stats {
	u64 values[GPUCRYPT_STAT_COUNT];
};

DECLARE_PER_CPU(struct gpucrypt_stats, gpucrypt_stats);

static inline void gpucrypt_stat_add(enum gpucrypt_stat stat, u64 amount)
{
	this_cpu_add(gpucrypt_stats.values[stat], amount);
}

static inline void gpucrypt_stat_inc(enum gpucrypt_stat stat)
{
	gpucrypt_stat_add(stat, 1);
}

static inline void gpucrypt_stat_count_offloaded(unsigned int requests, unsigned int bytes)
{
	gpucrypt_stat_add(GPUCRYPT_STAT_OFFLOADED, requests);
	gpucrypt_stat_add(GPUCRYPT_STAT_OFFLOADED_BYTES, bytes);
}

static inline void gpucrypt_stat_count_cpu(enum gpucrypt_stat reason, unsigned int bytes)
{
	gpucrypt_stat_inc(reason);
	gpucrypt_stat_add(GPUCRYPT_STAT_CPU_BYTES, bytes);
}

u64 gpucrypt_stat_total(enum gpucrypt_stat stat);
const struct attribute_group *gpucrypt_stats_group(void);

#endif /* GPUCRYPT_STATS_H */
