/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every folder uses: parameters, counters and work queues. */
#ifndef GPUCRYPT_COMMON_H
#define GPUCRYPT_COMMON_H

#include <linux/jiffies.h>
#include <linux/kdev_t.h>
#include <linux/percpu.h>
#include <linux/workqueue.h>

#include "uapi/gpucrypt.h"

/* These change at run time, so use READ_ONCE(). */
struct gpucrypt_params {
	enum gpucrypt_offload offload;
	unsigned int timeout_ms;
	unsigned int verify_every;
	unsigned int reset_timeout_ms;
	unsigned int key_linger_s;
	bool hold;	/* not a parameter: clients with no setting stay on the CPU */
};

extern struct gpucrypt_params gpucrypt_params;

struct kernel_param;

#define GPUCRYPT_MAX_PARAM_TEXT	32

const char *gpucrypt_params_trim(char copy[GPUCRYPT_MAX_PARAM_TEXT], const char *text);
int gpucrypt_params_set_number(const char *text, const struct kernel_param *param,
			       unsigned int least, unsigned int most);

static inline unsigned long gpucrypt_timeout(void)
{
	return msecs_to_jiffies(READ_ONCE(gpucrypt_params.timeout_ms));
}

enum gpucrypt_stat {
	/* Each request lands in exactly one of these. */
	GPUCRYPT_STAT_OFFLOADED,	/* zero, which a test also returns if it finds no obstacle */
	GPUCRYPT_STAT_CPU,
	GPUCRYPT_STAT_REPLAYED,

	/* Why a request stayed on the CPU. GPUCRYPT_STAT_CPU is their sum. */
	GPUCRYPT_CPU_DISABLED,
	GPUCRYPT_CPU_VOLUME_NEVER,
	GPUCRYPT_CPU_HELD,
	GPUCRYPT_CPU_BYPASSED,
	GPUCRYPT_CPU_NO_WORKER,
	GPUCRYPT_CPU_RESETTING,
	GPUCRYPT_CPU_EXCLUDED,
	GPUCRYPT_CPU_ORDERED,
	GPUCRYPT_CPU_UNFORESEEN,
	GPUCRYPT_CPU_UNRECOGNISED,
	GPUCRYPT_CPU_CHEAPER,
	GPUCRYPT_CPU_SOONER,
	GPUCRYPT_CPU_LATE,
	GPUCRYPT_CPU_MISSED,
	GPUCRYPT_CPU_CROWDED,
	GPUCRYPT_CPU_RING_FULL,
	GPUCRYPT_CPU_NO_KEY_SLOT,
	GPUCRYPT_CPU_NO_CHECK_BUFFER,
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
	GPUCRYPT_STAT_ATTACHMENTS,
	GPUCRYPT_STAT_TIMEOUTS,
	GPUCRYPT_STAT_RESETS,
	GPUCRYPT_STAT_COUNT
};

struct gpucrypt_stats {
	u64 values[GPUCRYPT_STAT_COUNT];
};

DECLARE_PER_CPU(struct gpucrypt_stats, gpucrypt_stats);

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

const char *gpucrypt_stat_name(enum gpucrypt_stat stat);
u64 gpucrypt_stats_sum(struct gpucrypt_stats __percpu *stats, enum gpucrypt_stat stat);

/* Ends attachments and tends their rings. It has a rescuer thread, and waits for no I/O. */
extern struct workqueue_struct *gpucrypt_teardown_wq;
/* Probes, resets, late erasures and the like. */
extern struct workqueue_struct *gpucrypt_chore_wq;

#endif /* GPUCRYPT_COMMON_H */
