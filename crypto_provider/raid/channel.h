/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_RAID_CHANNEL_H
#define GPUCRYPT_RAID_CHANNEL_H

#include <linux/dmaengine.h>

#include "sums.h"

struct gpucrypt_handle;
struct gpucrypt_loan;

enum gpucrypt_action {
	GPUCRYPT_ACTION_NONE,	/* only a callback */
	GPUCRYPT_ACTION_COPY,	/* from the first block to the first output */
	GPUCRYPT_ACTION_SUMS,
};

/* One of md's operations, from its preparation until it is complete and acknowledged. */
struct gpucrypt_operation {
	struct dma_async_tx_descriptor tx;
	enum gpucrypt_action action;
	struct gpucrypt_sums sums;
	/* For a check: where its result goes, and the flag of each sum. */
	enum sum_check_flags *verdict;
	u8 verdict_flags[2];
	u8 report[PAGE_SIZE / GPUCRYPT_PARITY_SECTOR];

	/* The channel's. */
	struct list_head link;
	struct list_head held_link;
	struct task_struct *holder;	/* its submitter; only ever compared */
	struct gpucrypt_loan *loan;	/* while a worker has it */
	bool fenced;

	u8 coefficients[2 * (GPUCRYPT_MAX_BLOCKS + 1)];
	void *blocks[GPUCRYPT_MAX_BLOCKS];
};

struct gpucrypt_channel {
	struct dma_chan chan;
	struct gpucrypt_handle *parity;

	spinlock_t lock;		/* only tasks take it */
	struct list_head idle;		/* complete, though perhaps not acknowledged */
	struct list_head waiting;	/* submitted, and held back by a fence */
	struct list_head started;	/* the oldest is with a worker */
	struct gpucrypt_operation *fence;	/* a started one that the rest must wait for */
	struct list_head held;		/* submitted, and not yet seen to be acknowledged */
	struct list_head loans;		/* unused ones */
	unsigned long kept;		/* sums that were never submitted to gpucrypt */
} ____cacheline_aligned;

static inline struct gpucrypt_channel *gpucrypt_channel_of(struct dma_chan *chan)
{
	return container_of(chan, struct gpucrypt_channel, chan);
}

int gpucrypt_channel_init(struct gpucrypt_channel *channel, struct gpucrypt_handle *parity,
			  unsigned int cpus);
void gpucrypt_channel_free(struct gpucrypt_channel *channel);

bool gpucrypt_channel_chain_waits(struct gpucrypt_channel *channel);
void gpucrypt_channel_end_chains(struct gpucrypt_channel *channel);
struct gpucrypt_operation *gpucrypt_channel_take(struct gpucrypt_channel *channel,
						 enum gpucrypt_action action, unsigned long flags);
enum dma_status gpucrypt_channel_status(struct dma_chan *chan, dma_cookie_t cookie,
					struct dma_tx_state *state);

#endif /* GPUCRYPT_RAID_CHANNEL_H */
