// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The counters: the module's own, and each volume's. */
#include <linux/slab.h>

#include "common/common.h"

DEFINE_PER_CPU(struct gpucrypt_stats, gpucrypt_stats);

static const char *const names[GPUCRYPT_STAT_COUNT] = {
	[GPUCRYPT_STAT_OFFLOADED] = "offloaded",
	[GPUCRYPT_STAT_CPU] = "cpu",
	[GPUCRYPT_STAT_REPLAYED] = "replayed",
	[GPUCRYPT_CPU_DISABLED] = "cpu_disabled",
	[GPUCRYPT_CPU_VOLUME_NEVER] = "cpu_volume_never",
	[GPUCRYPT_CPU_HELD] = "cpu_held",
	[GPUCRYPT_CPU_WATCHED] = "cpu_watched",
	[GPUCRYPT_CPU_NO_WORKER] = "cpu_no_worker",
	[GPUCRYPT_CPU_RESETTING] = "cpu_resetting",
	[GPUCRYPT_CPU_EXCLUDED] = "cpu_excluded",
	[GPUCRYPT_CPU_ORDERED] = "cpu_ordered",
	[GPUCRYPT_CPU_UNMEASURED] = "cpu_unmeasured",
	[GPUCRYPT_CPU_CHEAPER] = "cpu_cheaper",
	[GPUCRYPT_CPU_SOONER] = "cpu_sooner",
	[GPUCRYPT_CPU_CROWDED] = "cpu_crowded",
	[GPUCRYPT_CPU_RING_FULL] = "cpu_ring_full",
	[GPUCRYPT_CPU_NO_KEY_SLOT] = "cpu_no_key_slot",
	[GPUCRYPT_CPU_NO_CHECK_BUFFER] = "cpu_no_check_buffer",
	[GPUCRYPT_CPU_NO_THREAD] = "cpu_no_thread",
	[GPUCRYPT_CPU_UNKNOWN_IV] = "cpu_unknown_iv",
	[GPUCRYPT_CPU_TOO_LONG] = "cpu_too_long",
	[GPUCRYPT_CPU_IRQS_OFF] = "cpu_irqs_off",
	[GPUCRYPT_CPU_NO_WORK] = "cpu_no_work",
	[GPUCRYPT_STAT_OFFLOADED_BYTES] = "bytes_offloaded",
	[GPUCRYPT_STAT_CPU_BYTES] = "bytes_cpu",
	[GPUCRYPT_STAT_FROM_SOFTIRQ] = "from_softirq",
	[GPUCRYPT_STAT_RUNS] = "runs",
	[GPUCRYPT_STAT_VERIFIED] = "verified",
	[GPUCRYPT_STAT_MISMATCHES] = "mismatches",
	[GPUCRYPT_STAT_KEY_LOADS] = "key_loads",
	[GPUCRYPT_STAT_WAKEUPS] = "wakeups",
	[GPUCRYPT_STAT_CALLBACK_BATCHES] = "callback_batches",
	[GPUCRYPT_STAT_ATTACHMENTS] = "attachments",
	[GPUCRYPT_STAT_TIMEOUTS] = "timeouts",
	[GPUCRYPT_STAT_RESETS] = "resets",
};

static LIST_HEAD(volumes);
static DEFINE_MUTEX(volume_stats_lock);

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

/* May sleep. */
u64 gpucrypt_stat_total(enum gpucrypt_stat stat)
{
	struct gpucrypt_volume_stats *volume;
	u64 sum;

	mutex_lock(&volume_stats_lock);
	sum = gpucrypt_stats_sum(&gpucrypt_stats, stat);
	list_for_each_entry(volume, &volumes, link)
		sum += gpucrypt_stats_sum(volume->stats, stat);
	mutex_unlock(&volume_stats_lock);
	return sum;
}

/* Its counts move to the module's, so that no total ever falls. */
static void retire(struct work_struct *work)
{
	struct gpucrypt_volume_stats *volume = container_of(work, typeof(*volume), retire);
	int stat;

	synchronize_rcu();
	mutex_lock(&volume_stats_lock);
	for (stat = 0; stat < GPUCRYPT_STAT_COUNT; stat++)
		if (stat != GPUCRYPT_STAT_CPU)
			this_cpu_add(gpucrypt_stats.values[stat],
				     gpucrypt_stats_sum(volume->stats, stat));
	list_del(&volume->link);
	mutex_unlock(&volume_stats_lock);
	free_percpu(volume->stats);
	kfree(volume);
}

struct gpucrypt_volume_stats *gpucrypt_volume_stats_new(void)
{
	struct gpucrypt_volume_stats *volume = kzalloc(sizeof(*volume), GFP_KERNEL);

	if (!volume)
		return NULL;
	volume->stats = alloc_percpu(struct gpucrypt_stats);
	if (!volume->stats) {
		kfree(volume);
		return NULL;
	}
	INIT_WORK(&volume->retire, retire);
	mutex_lock(&volume_stats_lock);
	list_add(&volume->link, &volumes);
	mutex_unlock(&volume_stats_lock);
	return volume;
}

/* From any context. Readers under RCU may still use it. */
void gpucrypt_volume_stats_retire(struct gpucrypt_volume_stats *volume)
{
	if (volume)
		queue_work(gpucrypt_chore_wq, &volume->retire);
}
