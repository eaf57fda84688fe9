/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A service is one kind of work that a worker can do, a client is one user of a
 * service with its key, and a job is one request of a client's. The core knows
 * no more of them than this.
 */
#ifndef GPUCRYPT_JOB_H
#define GPUCRYPT_JOB_H

#include <linux/completion.h>
#include <linux/llist.h>
#include <linux/scatterlist.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "producer.h"
#include "stats.h"

#define GPUCRYPT_MAX_WORKERS 16

/* Inside the module, each named service has an operation of its own, after the ciphers'. */
#define GPUCRYPT_MAX_SERVICES	8
#define GPUCRYPT_OP_PARITY	GPUCRYPT_OP_COUNT
#define GPUCRYPT_ALL_OPS	(GPUCRYPT_OP_COUNT + GPUCRYPT_MAX_SERVICES)

struct gpucrypt_callback_queue;
struct gpucrypt_job;

typedef void (*gpucrypt_step_t)(struct gpucrypt_job *job);

/*
 * Jobs that between them cover a service. The probe gives them their buffers.
 * It sends them all together, and those in even places alone as well.
 */
struct gpucrypt_examples {
	struct gpucrypt_job **jobs;
	unsigned int count;
};

/**
 * struct gpucrypt_service - what the core needs in order to offload a kind of job
 * @copy_in: copies the job's input to @data. Must not sleep.
 * @copy_out: gives the job's owner a result that is known to be whole, or sets
 *	job->err if the owner no longer wants it. Must not sleep.
 * @run_on_cpu: does the job from @src to @dst, which need not be its own buffers,
 *	and then calls @next with job->err set. It is called in task context. It is the
 *	fallback for a lost job, and the answer for the probe and for sampled checks.
 * @agree: whether two results are the same
 * @complete: tells the job's owner, who may free it
 * @make_examples: for the algorithms with these feature bits, none over @longest bytes
 * @free_examples: the reverse
 * @link: the core's
 */
struct gpucrypt_service {
	void (*copy_in)(struct gpucrypt_job *job, u8 *data);
	void (*copy_out)(struct gpucrypt_job *job, const u8 *result);
	void (*run_on_cpu)(struct gpucrypt_job *job, struct scatterlist *src,
			   struct scatterlist *dst, gpucrypt_step_t next);
	bool (*agree)(const struct gpucrypt_job *job, const u8 *one, const u8 *other);
	void (*complete)(struct gpucrypt_job *job);
	struct gpucrypt_examples *(*make_examples)(u64 algorithms, unsigned int longest);
	void (*free_examples)(struct gpucrypt_examples *examples);
	struct list_head link;
};

struct gpucrypt_key {
	u64 id;		/* never reused; zero without a key */
	unsigned int length;
	/* For each worker, one more than the slot that last held it; zero if none ever did. */
	u16 slots[GPUCRYPT_MAX_WORKERS];
	u8 bytes[GPUCRYPT_MAX_KEY];
};

struct gpucrypt_client {
	const struct gpucrypt_service *service;
	struct gpucrypt_stats __percpu *stats;		/* its tally's, or else the module's */
	enum gpucrypt_offload offload;
	struct gpucrypt_callback_queue *callbacks;	/* once a callback may sleep */
	struct gpucrypt_key key;

	/* For clients.c. */
	u32 id;
	enum gpucrypt_algorithm algorithm;
	dev_t volume;
	struct gpucrypt_tally *tally;			/* once it has a volume */
};

/* A front end embeds it in its request. */
struct gpucrypt_job {
	struct gpucrypt_transfer transfer;
	struct gpucrypt_client *client;
	struct scatterlist *src;
	struct scatterlist *dst;
	u8 op;
	bool callback_may_sleep;
	bool writes;		/* its callback may wait for a disk, and others should pass it */
	bool gainful;		/* it is offloaded because a trial found that faster */
	int err;
	u8 parameters[GPUCRYPT_IV_BYTES];	/* the descriptor's IV */
	u32 input_length;	/* of a named service's job; zero for one that works in place */

	/* The rest is the core's. */
	struct completion *probe;	/* if it is an example: told in the owner's place */
	struct llist_node finished;	/* on a callback queue */
	unsigned long sent_at;
	unsigned int cpu;		/* for its callback, or WORK_CPU_UNBOUND for any */
	u16 key_slot;
	s16 sample;			/* its place among the check buffers, or negative */

	/* Only a check or a redo touches these. */
	u64 attachment_id;
	gpucrypt_step_t next;
	struct work_struct work;
};

/* A real-time task can keep work items off its CPU, so those that it needs run elsewhere. */
static inline bool gpucrypt_cpu_is_shared(void)
{
	return current->prio >= MAX_RT_PRIO;
}

/* The front end then sets the buffers, @writes and the parameters. */
static inline void gpucrypt_job_init(struct gpucrypt_job *job, struct gpucrypt_client *client,
				     enum gpucrypt_op op, unsigned int length)
{
	job->transfer.flow = NULL;
	job->transfer.length = length;
	job->client = client;
	job->op = op;
	job->input_length = 0;
	job->callback_may_sleep = false;
	job->gainful = false;
	job->err = 0;
	job->probe = NULL;
	job->cpu = gpucrypt_cpu_is_shared() ? raw_smp_processor_id() : WORK_CPU_UNBOUND;
	job->sample = -1;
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

#endif /* GPUCRYPT_JOB_H */
