/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_STATS_H
#define GPUCRYPT_STATS_H

#include <linux/percpu.h>
#include <linux/sysfs.h>
#include <linux/workqueue.h>

enum gpucrypt_stat {
	/* Each request lands in exactly one of these. */
	GPUCRYPT_STAT_OFFLOADED,
	GPUCRYPT_STAT_CPU,
	GPUCRYPT_STAT_REPLAYED,

	/* Why a request stayed on the CPU. GPUCRYPT_STAT_CPU is their sum. */
	GPUCRYPT_CPU_DISABLED,
	GPUCRYPT_CPU_VOLUME_NEVER,
	GPUCRYPT_CPU_HELD,
	GPUCRYPT_CPU_WATCHED,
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

	/* These are not counted for each volume. */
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

/* A volume's counters. A request is counted there or in the module's, and totals add them up. */
struct gpucrypt_tally {
	struct gpucrypt_stats __percpu *stats;
	struct list_head link;
	struct work_struct retire;
};

static inline void gpucrypt_stat_inc(enum gpucrypt_stat stat)
{
	this_cpu_inc(gpucrypt_stats.values[stat]);
}

static __always_inline void gpucrypt_stats_count(struct gpucrypt_stats __percpu *stats,
						 enum gpucrypt_stat outcome, unsigned int bytes)
{
	this_cpu_inc(stats->values[outcome]);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		this_cpu_add(stats->values[GPUCRYPT_STAT_OFFLOADED_BYTES], bytes);
	else if (outcome != GPUCRYPT_STAT_REPLAYED)
		this_cpu_add(stats->values[GPUCRYPT_STAT_CPU_BYTES], bytes);
}

struct gpucrypt_tally *gpucrypt_tally_new(void);
void gpucrypt_tally_retire(struct gpucrypt_tally *tally);

const char *gpucrypt_stat_name(enum gpucrypt_stat stat);
u64 gpucrypt_stats_sum(struct gpucrypt_stats __percpu *stats, enum gpucrypt_stat stat);
u64 gpucrypt_stat_total(enum gpucrypt_stat stat);
const struct attribute_group *gpucrypt_stats_group(void);

#endif /* GPUCRYPT_STATS_H */
