/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A queue is a ring with its lock, its requests and its reaper. */
#ifndef GPUCRYPT_QUEUE_H
#define GPUCRYPT_QUEUE_H

#include "policy.h"
#include "request.h"
#include "ring.h"
#include "stats.h"

struct gpucrypt_attachment;

struct gpucrypt_queue {
	struct gpucrypt_attachment *attachment;

	/* Whoever holds this, and sees the attachment live, may touch the arena. */
	spinlock_t lock;
	struct gpucrypt_ring ring;
	struct gpucrypt_request **requests;	/* by tag */
	unsigned int in_flight;
	unsigned int since_sample;
	u64 finished;
	u64 gainful;	/* of those, how many while offloading was beating the CPU */
	bool reaping;

	struct work_struct reaper;
	unsigned long next_scan;
	u32 nap_state;

	struct gpucrypt_flow flows[GPUCRYPT_OP_COUNT][GPUCRYPT_SIZE_CLASSES];
} ____cacheline_aligned;

static inline struct gpucrypt_flow *gpucrypt_queue_flow(struct gpucrypt_queue *queue,
							enum gpucrypt_op op, unsigned int length)
{
	return &queue->flows[op][gpucrypt_size_class(length)];
}

int gpucrypt_queue_init(struct gpucrypt_queue *queue, struct gpucrypt_attachment *attachment,
			unsigned int index);
void gpucrypt_queue_free(struct gpucrypt_queue *queue);
enum gpucrypt_stat gpucrypt_queue_submit(struct gpucrypt_queue *queue, struct gpucrypt_request *r);
unsigned int gpucrypt_queue_submit_batch(struct gpucrypt_queue *queue,
					 struct gpucrypt_request **requests, unsigned int count);
void gpucrypt_queue_scrub(struct gpucrypt_queue *queue);
void gpucrypt_queue_replay(struct gpucrypt_queue *queue);

#endif /* GPUCRYPT_QUEUE_H */
