/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A job's way to a worker and back. dispatch.c chooses between a worker and the CPU,
 * queue.c takes the job through a ring, and complete.c checks it and calls its owner back.
 *
 * A queue is a ring with its jobs. A job goes from the inbox, where a submitter
 * leaves it, into the ring and out again. Moving jobs along is called pumping.
 *
 * Lock order: ring_lock, then inbox_lock, the key table's, the check buffers' or the workers'.
 */
#ifndef GPUCRYPT_QUEUE_H
#define GPUCRYPT_QUEUE_H

#include <linux/hrtimer.h>

#include "shared/trials.h"
#include "trace.h"
#include "worker/worker.h"

/*
 * A real-time task can keep work items off its CPU for ever. So whatever waits for one CPU's
 * work item is taken over by this one, on any CPU. A delayed work item would not do: its
 * timer runs in softirq, which that task can hold up too.
 */
struct gpucrypt_takeover {
	struct hrtimer timer;
	struct work_struct work;
};

struct gpucrypt_queue {
	struct gpucrypt_attachment *attachment;
	unsigned long home_at;	/* when a CPU that is routed to it last submitted, in jiffies */
	bool poller_has_cpu;	/* the poller is pumping, on a CPU that has nothing else to do */

	spinlock_t inbox_lock ____cacheline_aligned;
	struct gpucrypt_transfers inbox;
	u32 inbox_jobs;
	u32 inbox_bytes;
	/* Jobs that have been accepted and have not finished, and the room that they need. */
	u32 accepted;
	u32 accepted_sectors;
	bool polled;		/* one of the pollers is queued or running */
	struct task_struct *waiter;	/* that started the nearby poller, until that has run */

	/*
	 * Whoever holds this, and sees the attachment live, may touch the arena.
	 * Submitters only try it, so it is held with bottom halves on.
	 */
	spinlock_t ring_lock ____cacheline_aligned;
	struct gpucrypt_key_hold *holds;	/* by key slot */
	u64 sample_dice;			/* the state of a random generator */
	u64 submitter_collected_ns;	/* when a submitter last looked for results */
	u64 finished;
	u64 gainful;	/* of those, how many while offloading was beating the CPU */
	struct gpucrypt_producer producer;

	/* The pollers' own. */
	struct gpucrypt_takeover poller ____cacheline_aligned;
	struct work_struct nearby_poller;
	unsigned long next_scan;
	u32 nap_state;
	u32 back_off_us;
	u32 progress_seen;

	struct gpucrypt_flow flows[GPUCRYPT_ALL_OPS][GPUCRYPT_SIZE_CLASSES] ____cacheline_aligned;
};

static inline struct gpucrypt_flow *gpucrypt_queue_flow(struct gpucrypt_queue *queue,
							enum gpucrypt_op op, unsigned int length)
{
	return &queue->flows[op][gpucrypt_size_class(length)];
}

/* queue.c */
void gpucrypt_queue_init(struct gpucrypt_attachment *attachment, unsigned int index);
enum gpucrypt_stat gpucrypt_queue_submit(struct gpucrypt_queue *queue, struct gpucrypt_job *job);
unsigned int gpucrypt_queue_submit_batch(struct gpucrypt_queue *queue, struct gpucrypt_job **jobs,
					 unsigned int count);
struct gpucrypt_queue *gpucrypt_queue_spread(struct gpucrypt_queue *home);
void gpucrypt_queue_scrub(struct gpucrypt_queue *queue);
void gpucrypt_queue_redo_all(struct gpucrypt_queue *queue);
void gpucrypt_queue_stop(struct gpucrypt_queue *queue);

/*
 * dispatch.c. A front end asks _possible() and _wanted() first. They need no job, so a
 * request that stays costs next to nothing. Each returns GPUCRYPT_STAT_OFFLOADED, or the
 * reason to use the CPU.
 */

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
	if (length < GPUCRYPT_SECTOR) {
		trace_gpucrypt_verdict(client, op, length, GPUCRYPT_CPU_CHEAPER);
		return GPUCRYPT_CPU_CHEAPER;
	}
	unreported = &raw_cpu_ptr(&gpucrypt_meters)->unreported_bytes[op][class];
	bytes = READ_ONCE(*unreported) + length;
	WRITE_ONCE(*unreported, bytes);
	if (unlikely(bytes >= READ_ONCE(kind->report_bytes)))
		gpucrypt_dispatch_report(op, length, unreported);
	if (READ_ONCE(kind->path) != GPUCRYPT_PATH_CPU)
		return GPUCRYPT_STAT_OFFLOADED;
	trace_gpucrypt_verdict(client, op, length, GPUCRYPT_CPU_SOONER);
	return GPUCRYPT_CPU_SOONER;
}

/* complete.c */
void gpucrypt_takeover_init(struct gpucrypt_takeover *takeover, work_func_t function);
void gpucrypt_takeover_arm(struct gpucrypt_takeover *takeover);
void gpucrypt_takeover_cancel(struct gpucrypt_takeover *takeover);

int gpucrypt_complete_init(void);
void gpucrypt_complete_exit(void);

bool gpucrypt_callbacks_claim(struct gpucrypt_client *client);
void gpucrypt_callbacks_release(struct gpucrypt_client *client);
void gpucrypt_complete(struct gpucrypt_job *job);
void gpucrypt_complete_all(struct gpucrypt_transfers *jobs, bool in_submitter);
void gpucrypt_redo(struct gpucrypt_job *job, enum gpucrypt_stat reason);

bool gpucrypt_verify_reserve(struct gpucrypt_job *job, struct gpucrypt_attachment *attachment);
const u8 *gpucrypt_verify_input(struct gpucrypt_job *job);
void gpucrypt_verify_keep_result(struct gpucrypt_job *job, const u8 *result);
void gpucrypt_verify_finish(struct gpucrypt_job *job);

static inline bool gpucrypt_verify_sampled(const struct gpucrypt_job *job)
{
	return job->sample >= 0;
}

/* Call it on the CPU that ran copy_out(), before the job's owner is called back. */
static inline void gpucrypt_flush_copies(void)
{
	/* Non-temporal stores are weakly ordered, and only this flushes them. */
	wmb();
}

#endif /* GPUCRYPT_QUEUE_H */
