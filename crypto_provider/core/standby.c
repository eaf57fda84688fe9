// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A worker on standby has released its GPU for want of gain. It decides; we supply the facts. */
#include "clients.h"
#include "params.h"
#include "queue.h"
#include "standby.h"

static atomic_t standing_by;
static atomic_t selftests;

void gpucrypt_standby_add(int change)
{
	atomic_add(change, &standing_by);
}

unsigned int gpucrypt_standby_count(void)
{
	return atomic_read(&standing_by);
}

void gpucrypt_standby_note_selftest(void)
{
	atomic_inc(&selftests);
}

/* @attachment may be NULL. */
struct gpucrypt_usage gpucrypt_standby_usage(const struct gpucrypt_attachment *attachment)
{
	struct gpucrypt_stats __percpu *parity = gpucrypt_directory_entry(GPUCRYPT_OP_PARITY)->stats;
	struct gpucrypt_usage usage = {
		.bytes = gpucrypt_stat_total(GPUCRYPT_STAT_CPU_BYTES) +
			 gpucrypt_stat_total(GPUCRYPT_STAT_OFFLOADED_BYTES) +
			 gpucrypt_stats_sum(parity, GPUCRYPT_STAT_CPU_BYTES) +
			 gpucrypt_stats_sum(parity, GPUCRYPT_STAT_OFFLOADED_BYTES),
		.offload = READ_ONCE(gpucrypt_params.offload),
		.selftests = atomic_read(&selftests),
	};
	unsigned int i;

	if (usage.offload == GPUCRYPT_OFFLOAD_AUTO && gpucrypt_clients_any_always())
		usage.offload = GPUCRYPT_OFFLOAD_ALWAYS;
	for (i = 0; attachment && i < attachment->arena.geometry.ring_count; i++)
		usage.gainful += READ_ONCE(attachment->queues[i].gainful);
	return usage;
}
