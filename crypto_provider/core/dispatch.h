/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The choice between a worker and the CPU. A front end asks _possible() and
 * _wanted() first. They need no job, so a request that stays costs next to nothing.
 * Each function returns GPUCRYPT_STAT_OFFLOADED, or the reason to use the CPU.
 */
#ifndef GPUCRYPT_DISPATCH_H
#define GPUCRYPT_DISPATCH_H

#include "params.h"
#include "trials.h"
#include "workers.h"

/* The requests of one operation and size class, on all CPUs. */
struct gpucrypt_kind {
	/* Copied from the trials, so that requests read a line that seldom changes. */
	enum gpucrypt_path path;
	u32 report_bytes;
	bool gains;

	unsigned long busy ____cacheline_aligned;	/* bit 0 is a lock that is only ever tried */
	unsigned int offload_changes;
	struct gpucrypt_trials trials;
};

struct gpucrypt_meters {
	u32 unreported_bytes[GPUCRYPT_ALL_OPS][GPUCRYPT_SIZE_CLASSES];
};

extern struct gpucrypt_kind gpucrypt_kinds[GPUCRYPT_ALL_OPS][GPUCRYPT_SIZE_CLASSES];
DECLARE_PER_CPU(struct gpucrypt_meters, gpucrypt_meters);

void gpucrypt_dispatch_report(enum gpucrypt_op op, unsigned int length, u32 *unreported);
enum gpucrypt_stat gpucrypt_dispatch(struct gpucrypt_job *job, bool *timed);
void gpucrypt_dispatch_timed(enum gpucrypt_op op, unsigned int length, u64 ns);

/* Whether the policy decides, for a client that may be offloaded. */
static inline bool gpucrypt_dispatch_is_auto(const struct gpucrypt_client *client)
{
	enum gpucrypt_offload own = READ_ONCE(client->offload);

	return (own < GPUCRYPT_OFFLOAD_DEFAULT ? own : READ_ONCE(gpucrypt_params.offload)) ==
	       GPUCRYPT_OFFLOAD_AUTO;
}

static inline enum gpucrypt_stat gpucrypt_dispatch_possible(const struct gpucrypt_client *client,
							    enum gpucrypt_op op, unsigned int length)
{
	enum gpucrypt_offload own = READ_ONCE(client->offload);

	if (READ_ONCE(gpucrypt_params.offload) == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_DISABLED;
	if (own == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_VOLUME_NEVER;
	if (READ_ONCE(gpucrypt_params.hold) && own == GPUCRYPT_OFFLOAD_UNSET)
		return GPUCRYPT_CPU_HELD;
	if (!gpucrypt_workers_serve(op))
		return GPUCRYPT_CPU_NO_WORKER;
	return length > GPUCRYPT_MAX_REQUEST ? GPUCRYPT_CPU_TOO_LONG : GPUCRYPT_STAT_OFFLOADED;
}

/* Counts a request that could be offloaded. A race with an interrupt costs only a little accuracy. */
static inline enum gpucrypt_stat gpucrypt_dispatch_wanted(const struct gpucrypt_client *client,
							  enum gpucrypt_op op, unsigned int length)
{
	unsigned int class = gpucrypt_size_class(length);
	struct gpucrypt_kind *kind = &gpucrypt_kinds[op][class];
	u32 *unreported, bytes;

	if (!gpucrypt_dispatch_is_auto(client))
		return GPUCRYPT_STAT_OFFLOADED;
	if (length < GPUCRYPT_SECTOR)
		return GPUCRYPT_CPU_CHEAPER;
	unreported = &raw_cpu_ptr(&gpucrypt_meters)->unreported_bytes[op][class];
	bytes = READ_ONCE(*unreported) + length;
	WRITE_ONCE(*unreported, bytes);
	if (unlikely(bytes >= READ_ONCE(kind->report_bytes)))
		gpucrypt_dispatch_report(op, length, unreported);
	return READ_ONCE(kind->path) == GPUCRYPT_PATH_CPU ? GPUCRYPT_CPU_SOONER :
							    GPUCRYPT_STAT_OFFLOADED;
}

#endif /* GPUCRYPT_DISPATCH_H */
