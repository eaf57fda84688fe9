/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A job's way to a worker and back. dispatch.c chooses between a worker and the CPU,
 * queue.c takes the job through a ring, poller.c keeps that going, and complete.c checks
 * the job and calls its owner back.
 *
 * A queue is a ring with its jobs. A job goes from the inbox, where a submitter
 * leaves it, into the ring and out again. Moving jobs along is called pumping.
 *
 * Lock order: ring_lock, then the key table's, the check buffers' or the workers'.
 */
#ifndef GPUCRYPT_QUEUE_H
#define GPUCRYPT_QUEUE_H

#include <linux/hrtimer.h>

#include "trace.h"
#include "worker/worker.h"

/* A real-time task can keep work items off its CPU for ever. After so long, another takes over. */
#define GPUCRYPT_TAKEOVER_MS	20

/*
 * For pollers and callbacks, which follow each other in one thread. At an equal priority a busy
 * submitter would keep them waiting for its whole time slice, with ever more requests in flight.
 */
#define GPUCRYPT_WQ_NEARBY	(WQ_MEM_RECLAIM | WQ_HIGHPRI | GPUCRYPT_WQ_PERCPU)

struct gpucrypt_queue {
	struct gpucrypt_attachment *attachment;
	struct llist_head inbox;
	u32 inbox_bytes;	/* a hint: submitters may race */

	/* The poller's. A race on these only delays it. */
	struct work_struct poller;
	struct work_struct stand_in;
	struct hrtimer timer;
	u32 interval_ns;
	bool streaming;
	unsigned long polled_at;	/* in jiffies */
	unsigned long next_scan;
	u64 waiting_since_ns;		/* for a result, or zero */

	/*
	 * Whoever holds this, and sees the attachment live, may touch the arena.
	 * Submitters only try it, so it is held with bottom halves on.
	 */
	spinlock_t ring_lock;
	struct gpucrypt_key_hold *holds;	/* by key slot */
	u64 sample_dice;			/* the state of a random generator */
	u32 waiting_bytes;			/* in the producer's list */
	u32 unpolled_jobs;			/* sent since the last pass */
	u64 finished;
	u64 gainful;	/* of those, how many while offloading was beating the CPU */
	struct gpucrypt_producer producer;
} ____cacheline_aligned;

/* queue.c */
void gpucrypt_queue_init(struct gpucrypt_attachment *attachment, unsigned int index);
enum gpucrypt_stat gpucrypt_queue_submit(struct gpucrypt_queue *queue, struct gpucrypt_job *job);
void gpucrypt_queue_submit_batch(struct gpucrypt_queue *queue, struct gpucrypt_job **jobs,
				 unsigned int count);
void gpucrypt_queue_scrub(struct gpucrypt_queue *queue);
void gpucrypt_queue_redo_all(struct gpucrypt_queue *queue);
bool gpucrypt_queue_pump(struct gpucrypt_queue *queue);
bool gpucrypt_queue_is_overdue(struct gpucrypt_queue *queue);

/* poller.c */
int gpucrypt_pollers_init(void);
void gpucrypt_pollers_exit(void);
void gpucrypt_poller_init(struct gpucrypt_queue *queue);
void gpucrypt_poller_start(struct gpucrypt_queue *queue);
void gpucrypt_poller_stop(struct gpucrypt_queue *queue);

/*
 * dispatch.c. A front end asks _possible() and _wanted() first. They need no job, so a
 * request that stays costs next to nothing. Each returns GPUCRYPT_STAT_OFFLOADED, or the
 * reason to use the CPU.
 */

/* Costs are kept for requests of a sector and of a page. */
#define GPUCRYPT_SIZES 2

static inline unsigned int gpucrypt_size_bytes(unsigned int size)
{
	return size ? GPUCRYPT_PAGE : GPUCRYPT_SECTOR;
}

int gpucrypt_dispatch_add(struct gpucrypt_client *client);
void gpucrypt_dispatch_remove(struct gpucrypt_client *client);
void gpucrypt_dispatch_set_cost(enum gpucrypt_op op, unsigned int size, struct gpucrypt_costs costs);
struct gpucrypt_costs gpucrypt_dispatch_cost(enum gpucrypt_op op, unsigned int size);
u32 gpucrypt_dispatch_time_copies(u8 *buffer, unsigned int length);
void gpucrypt_dispatch_apply_costs(struct gpucrypt_client *client, enum gpucrypt_op op,
				   bool encrypts);
void gpucrypt_dispatch_report(struct gpucrypt_client *client, enum gpucrypt_op op, bool encrypts,
			      unsigned int length);
enum gpucrypt_stat gpucrypt_dispatch(struct gpucrypt_job *job);

/* Whether the policy decides, for a client that may be offloaded. */
static inline bool gpucrypt_dispatch_is_auto(const struct gpucrypt_client *client)
{
	enum gpucrypt_offload own = READ_ONCE(client->offload);

	return (own < GPUCRYPT_OFFLOAD_DEFAULT ? own : READ_ONCE(gpucrypt_params.offload)) ==
	       GPUCRYPT_OFFLOAD_AUTO;
}

/* Whether the settings let the client's key go to a worker. */
static inline enum gpucrypt_stat gpucrypt_dispatch_allowed(const struct gpucrypt_client *client)
{
	enum gpucrypt_offload own = READ_ONCE(client->offload);

	if (READ_ONCE(gpucrypt_params.offload) == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_DISABLED;
	if (own == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_VOLUME_NEVER;
	if (READ_ONCE(gpucrypt_params.hold) && own == GPUCRYPT_OFFLOAD_UNSET)
		return GPUCRYPT_CPU_HELD;
	return GPUCRYPT_STAT_OFFLOADED;
}

static inline enum gpucrypt_stat gpucrypt_dispatch_possible(const struct gpucrypt_client *client,
							    enum gpucrypt_op op, unsigned int length)
{
	enum gpucrypt_stat verdict = gpucrypt_dispatch_allowed(client);

	if (verdict != GPUCRYPT_STAT_OFFLOADED)
		return verdict;
	if (!gpucrypt_workers_serve(op))
		return GPUCRYPT_CPU_NO_WORKER;
	return length > GPUCRYPT_MAX_REQUEST ? GPUCRYPT_CPU_TOO_LONG : GPUCRYPT_STAT_OFFLOADED;
}

static inline enum gpucrypt_stat gpucrypt_dispatch_wanted(struct gpucrypt_client *client,
							  enum gpucrypt_op op, bool encrypts,
							  unsigned int length)
{
	const struct gpucrypt_choice *choice = &client->choices[encrypts];
	enum gpucrypt_stat verdict = GPUCRYPT_CPU_CHEAPER;

	if (!gpucrypt_dispatch_is_auto(client))
		return GPUCRYPT_STAT_OFFLOADED;
	if (length >= READ_ONCE(choice->least_length)) {
		this_cpu_add(*client->unreported[encrypts], length);
		if (raw_cpu_read(*client->unreported[encrypts]) >= READ_ONCE(choice->report_bytes))
			gpucrypt_dispatch_report(client, op, encrypts, length);
		verdict = READ_ONCE(choice->path);
	}
	trace_gpucrypt_verdict(client, op, length, verdict);
	return verdict;
}

/* complete.c */
int gpucrypt_complete_init(void);
void gpucrypt_complete_exit(void);

bool gpucrypt_callbacks_claim(struct gpucrypt_client *client);
void gpucrypt_callbacks_release(struct gpucrypt_client *client);
void gpucrypt_complete(struct gpucrypt_job *job);
void gpucrypt_complete_all(struct gpucrypt_transfers *jobs);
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
