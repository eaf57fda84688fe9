/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every folder uses: parameters, counters, work queues, and the types of a request. */
#ifndef GPUCRYPT_COMMON_H
#define GPUCRYPT_COMMON_H

#include <crypto/algapi.h>
#include <linux/completion.h>
#include <linux/jiffies.h>
#include <linux/llist.h>
#include <linux/percpu.h>
#include <linux/scatterlist.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "shared/policy.h"
#include "shared/producer.h"

/* These change at run time, so use READ_ONCE(). */
struct gpucrypt_params {
	enum gpucrypt_offload offload;
	unsigned int offload_changes;	/* each has offload=auto start its trials afresh */
	unsigned int timeout_ms;
	unsigned int verify_every;
	unsigned int reset_timeout_ms;
	unsigned int key_linger_s;

	/* Not parameters, but every request reads them too. */
	bool hold;			/* clients with no setting stay on the CPU */
	unsigned int watches;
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
	GPUCRYPT_STAT_OFFLOADED,
	GPUCRYPT_STAT_CPU,
	GPUCRYPT_STAT_REPLAYED,

	/* Why a request stayed on the CPU. GPUCRYPT_STAT_CPU is their sum. */
	GPUCRYPT_CPU_DISABLED,
	GPUCRYPT_CPU_VOLUME_NEVER,
	GPUCRYPT_CPU_HELD,
	GPUCRYPT_CPU_WATCHED,
	GPUCRYPT_CPU_NO_WORKER,
	GPUCRYPT_CPU_RESETTING,
	GPUCRYPT_CPU_EXCLUDED,
	GPUCRYPT_CPU_ORDERED,
	GPUCRYPT_CPU_UNMEASURED,
	GPUCRYPT_CPU_CHEAPER,
	GPUCRYPT_CPU_SOONER,
	GPUCRYPT_CPU_CROWDED,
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
	GPUCRYPT_STAT_RUNS,
	GPUCRYPT_STAT_VERIFIED,
	GPUCRYPT_STAT_MISMATCHES,
	GPUCRYPT_STAT_KEY_LOADS,
	GPUCRYPT_STAT_WAKEUPS,
	GPUCRYPT_STAT_CALLBACK_BATCHES,
	GPUCRYPT_STAT_ATTACHMENTS,
	GPUCRYPT_STAT_TIMEOUTS,
	GPUCRYPT_STAT_RESETS,
	GPUCRYPT_STAT_COUNT
};

struct gpucrypt_stats {
	u64 values[GPUCRYPT_STAT_COUNT];
};

DECLARE_PER_CPU(struct gpucrypt_stats, gpucrypt_stats);

/* A volume's counters. A request is counted there or in the module's, and totals add them up. */
struct gpucrypt_volume_stats {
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

struct gpucrypt_volume_stats *gpucrypt_volume_stats_new(void);
void gpucrypt_volume_stats_retire(struct gpucrypt_volume_stats *volume);

const char *gpucrypt_stat_name(enum gpucrypt_stat stat);
u64 gpucrypt_stats_sum(struct gpucrypt_stats __percpu *stats, enum gpucrypt_stat stat);
u64 gpucrypt_stat_total(enum gpucrypt_stat stat);

/* No work item on these three waits for I/O. Each has a rescuer thread. */
extern struct workqueue_struct *gpucrypt_poll_wq;	/* takeovers and teardown, on any CPU */
extern struct workqueue_struct *gpucrypt_redo_wq;	/* redos and checks, on any CPU */
extern struct workqueue_struct *gpucrypt_local_wq;	/* polling, on a submitter's CPU */
/* Work that no request waits for: probes, resets, late erasures, and spare callback queues. */
extern struct workqueue_struct *gpucrypt_chore_wq;

/*
 * A service is one kind of work that a worker can do, a client is one user of a
 * service with its key, and a job is one request of a client's. queue/ and worker/
 * know no more of them than this.
 */

#define GPUCRYPT_MAX_WORKERS 16

/* Inside the module, each named service has an operation of its own, after the ciphers'. */
#define GPUCRYPT_MAX_SERVICES	8
#define GPUCRYPT_ALL_OPS	(GPUCRYPT_OP_COUNT + GPUCRYPT_MAX_SERVICES)

struct gpucrypt_attachment;
struct gpucrypt_callback_queue;
struct gpucrypt_job;

typedef void (*gpucrypt_step_t)(struct gpucrypt_job *job);

/**
 * struct gpucrypt_service - what the core needs in order to offload a kind of job
 * @input: returns the job's input in one piece: where it lies, or gathered in @scratch.
 *	Must not sleep.
 * @copy_out: gives the job's owner a result that has passed its check, or sets
 *	job->err if the owner no longer wants it. Must not sleep.
 * @run_on_cpu: does the job from @src to @dst, which need not be its own buffers,
 *	and then calls @next with job->err set. It is called in task context. It is the
 *	fallback for a job that is redone, and the answer for the probe and for sampled checks.
 * @complete: tells the job's owner, who may free it
 */
struct gpucrypt_service {
	const u8 *(*input)(struct gpucrypt_job *job, u8 *scratch);
	void (*copy_out)(struct gpucrypt_job *job, const u8 *result);
	void (*run_on_cpu)(struct gpucrypt_job *job, struct scatterlist *src,
			   struct scatterlist *dst, gpucrypt_step_t next);
	void (*complete)(struct gpucrypt_job *job);
};

struct gpucrypt_key {
	u64 id;		/* never reused; zero without a key */
	u64 sum;	/* of its bytes, as checksum.h has it */
	unsigned int length;
	/* For each worker, one more than the slot that last held it; zero if none ever did. */
	u16 slots[GPUCRYPT_MAX_WORKERS];
	/* And the last of its GPU contexts that was sent it. The probe's keys have none. */
	u32 contexts[GPUCRYPT_MAX_WORKERS];
	u8 bytes[GPUCRYPT_MAX_KEY];
};

/* What offload=auto does with one direction of a client's requests. They all read this. */
struct gpucrypt_choice {
	u32 least_length;	/* shorter requests cannot gain */
	u32 report_bytes;
	u8 path;		/* GPUCRYPT_STAT_OFFLOADED, or the reason to use the CPU */
	bool gains;
};

/* What that follows from. */
struct gpucrypt_judge {
	unsigned long busy;	/* bit 0 is a lock that is only ever tried */
	unsigned int offload_changes;
	atomic64_t waited_ns;
	struct gpucrypt_policy policy;
};

/* Arrays of two are indexed by job->encrypts. */
struct gpucrypt_client {
	const struct gpucrypt_service *service;
	struct gpucrypt_stats __percpu *stats;		/* its volume's, or else the module's */
	enum gpucrypt_offload offload;
	bool serves_disk;				/* its key's erasure waits for a reset */
	struct gpucrypt_callback_queue *callbacks;	/* once a callback may sleep */
	struct gpucrypt_choice choices[2];
	u32 __percpu *unreported[2];			/* bytes that the judges have yet to hear of */
	struct gpucrypt_key key;
	struct gpucrypt_judge judges[2];

	/* For control/volumes.c. */
	u32 id;
	enum gpucrypt_algorithm algorithm;
	const char *fallback_name;			/* of the CPU's driver */
	dev_t volume;
	u64 sequence;					/* the volume's, or zero */
	struct gpucrypt_volume_stats *volume_stats;	/* once it has a volume */
};

/* A front end embeds it in its request. */
struct gpucrypt_job {
	struct gpucrypt_transfer transfer;
	struct gpucrypt_client *client;
	struct scatterlist *src;
	struct scatterlist *dst;
	u8 op;
	bool callback_may_sleep;
	bool encrypts;		/* then its callback may wait for a disk, and others should pass it */
	bool gainful;		/* it is offloaded because a trial found that better */
	int err;
	u32 input_length;	/* of a named service's job; zero for one that works in place */

	/* The rest is the core's. */
	unsigned int cpu;		/* for its callback, or WORK_CPU_UNBOUND for any */
	struct completion *probe;	/* if it is an example: told in the owner's place */
	struct llist_node node;		/* in an inbox, and later on a callback queue */
	s16 sample;			/* its place among the check buffers, or negative */
	/* Only the first job of a run has these. */
	bool holds_key;
	u16 key_slot;
	unsigned long sent_at;

	/* Only a check or a redo touches these. */
	struct gpucrypt_attachment *sampled_from;	/* with a reference */
	gpucrypt_step_t next;
	struct work_struct work;
};

/* A real-time task can keep work items off its CPU, so those that it needs run elsewhere. */
static inline bool gpucrypt_task_is_realtime(void)
{
	return current->prio < MAX_RT_PRIO;
}

/* The front end then sets the buffers, @encrypts and the IV. */
static inline void gpucrypt_job_init(struct gpucrypt_job *job, struct gpucrypt_client *client,
				     enum gpucrypt_op op, unsigned int length)
{
	job->transfer.kin = NULL;
	job->transfer.length = length;
	job->client = client;
	job->op = op;
	job->input_length = 0;
	job->callback_may_sleep = false;
	job->gainful = false;
	job->err = 0;
	job->probe = NULL;
	job->cpu = gpucrypt_task_is_realtime() ? WORK_CPU_UNBOUND : raw_smp_processor_id();
	job->sample = -1;
	job->holds_key = false;
}

/* Counts a request under one of the three paths, or under a reason to use the CPU. */
static inline void gpucrypt_client_count(const struct gpucrypt_client *client,
					 enum gpucrypt_stat outcome, unsigned int bytes)
{
	gpucrypt_stats_count(READ_ONCE(client->stats), outcome, bytes);
}

static inline void gpucrypt_job_count(const struct gpucrypt_job *job, enum gpucrypt_stat outcome)
{
	gpucrypt_client_count(job->client, outcome, job->transfer.length);
}

/* Counts a job whose result a worker has returned, after copy_out(). */
static inline void gpucrypt_job_count_result(const struct gpucrypt_job *job)
{
	gpucrypt_job_count(job, job->err ? GPUCRYPT_STAT_REPLAYED : GPUCRYPT_STAT_OFFLOADED);
}

static inline unsigned int gpucrypt_job_result_offset(const struct gpucrypt_job *job)
{
	return gpucrypt_result_offset(job->input_length);
}

/* Whether two copies of a job's room in a ring hold the same result. */
static inline bool gpucrypt_job_results_agree(const struct gpucrypt_job *job, const u8 *one,
					      const u8 *other)
{
	unsigned int offset = gpucrypt_job_result_offset(job);

	return !crypto_memneq(one + offset, other + offset, job->transfer.length - offset);
}

/* Whether so many bytes of a list lie in one piece of mapped memory. */
static inline bool gpucrypt_list_is_flat(struct scatterlist *list, unsigned int length)
{
	return IS_ENABLED(CONFIG_X86_64) && list->length >= length;
}

static inline struct gpucrypt_job *gpucrypt_job_of(struct gpucrypt_transfer *transfer)
{
	return container_of(transfer, struct gpucrypt_job, transfer);
}

static inline const struct gpucrypt_service *gpucrypt_job_service(const struct gpucrypt_job *job)
{
	return job->client->service;
}

/* The body may give the job away. */
#define gpucrypt_for_each_job(job, following, list)					\
	for ((following) = (list)->first;						\
	     (following) && ((job) = gpucrypt_job_of(following), (following) = (following)->next, 1);)

#endif /* GPUCRYPT_COMMON_H */
