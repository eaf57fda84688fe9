// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Prepares dmaengine's operations. md takes a provider only if it has all six. */
#include <linux/dma-direct.h>
#include <linux/io.h>

#include "channel.h"
#include "operations.h"

/* main.c has made sure that the device's mappings are direct. */
static void *address_of(struct dma_chan *chan, dma_addr_t address)
{
	return phys_to_virt(dma_to_phys(chan->device->dev, address));
}

static struct gpucrypt_operation *take_sums(struct dma_chan *chan, unsigned int sums, size_t length,
					    unsigned long flags)
{
	struct gpucrypt_operation *operation;

	operation = gpucrypt_channel_take(gpucrypt_channel_of(chan), GPUCRYPT_ACTION_SUMS, flags);
	if (operation)
		operation->sums.shape = (struct gpucrypt_parity){ .block_bytes = length, .sums = sums };
	return operation;
}

static void add_block(struct gpucrypt_operation *operation, dma_addr_t address, u8 first, u8 second)
{
	unsigned int index = operation->sums.shape.blocks++;

	operation->blocks[index] = address_of(operation->tx.chan, address);
	operation->coefficients[2 * index] = first;
	operation->coefficients[2 * index + 1] = second;
}

/* With P, Q or both in @flags, as the first sums in that order. */
static struct gpucrypt_operation *take_pq(struct dma_chan *chan, const dma_addr_t *sources,
					  unsigned int count, const u8 *coefficients, size_t length,
					  unsigned long flags)
{
	bool p = !(flags & DMA_PREP_PQ_DISABLE_P), q = !(flags & DMA_PREP_PQ_DISABLE_Q);
	struct gpucrypt_operation *operation = take_sums(chan, p && q ? 2 : 1, length, flags);
	unsigned int i;

	for (i = 0; operation && i < count; i++)
		add_block(operation, sources[i], p ? 1 : coefficients[i], q ? coefficients[i] : 0);
	return operation;
}

static struct dma_async_tx_descriptor *prep_pq(struct dma_chan *chan, dma_addr_t *pq,
					       dma_addr_t *sources, unsigned int count,
					       const unsigned char *coefficients, size_t length,
					       unsigned long flags)
{
	struct gpucrypt_operation *operation = take_pq(chan, sources, count, coefficients, length,
						       flags);
	unsigned int skipped = flags & DMA_PREP_PQ_DISABLE_P ? 1 : 0, i;

	if (!operation)
		return NULL;
	/* The address of a sum that is not wanted may be anything. */
	for (i = 0; i < operation->sums.shape.sums; i++)
		operation->sums.outputs[i] = address_of(chan, pq[skipped + i]);
	return &operation->tx;
}

static struct dma_async_tx_descriptor *prep_xor(struct dma_chan *chan, dma_addr_t sum,
						dma_addr_t *sources, unsigned int count,
						size_t length, unsigned long flags)
{
	return prep_pq(chan, &sum, sources, count, NULL, length, flags | DMA_PREP_PQ_DISABLE_Q);
}

/* md checks a page at most. */
static struct dma_async_tx_descriptor *as_check(struct gpucrypt_operation *operation,
						enum sum_check_flags *verdict, u8 first_flag)
{
	if (WARN_ON_ONCE(operation->sums.shape.block_bytes > PAGE_SIZE))
		operation->sums.shape.block_bytes = PAGE_SIZE;
	operation->sums.shape.check = 1;
	operation->sums.outputs[0] = operation->report;
	operation->verdict = verdict;
	operation->verdict_flags[0] = first_flag;
	operation->verdict_flags[1] = SUM_CHECK_Q_RESULT;
	return &operation->tx;
}

/* P and Q are added to their own sums, which are then zero if they were right. */
static struct dma_async_tx_descriptor *prep_pq_val(struct dma_chan *chan, dma_addr_t *pq,
						   dma_addr_t *sources, unsigned int count,
						   const unsigned char *coefficients, size_t length,
						   enum sum_check_flags *verdict,
						   unsigned long flags)
{
	struct gpucrypt_operation *operation = take_pq(chan, sources, count, coefficients, length,
						       flags);
	bool p = !(flags & DMA_PREP_PQ_DISABLE_P);

	if (!operation)
		return NULL;
	if (p)
		add_block(operation, pq[0], 1, 0);
	if (!(flags & DMA_PREP_PQ_DISABLE_Q))
		add_block(operation, pq[1], !p, p);
	return as_check(operation, verdict, p ? SUM_CHECK_P_RESULT : SUM_CHECK_Q_RESULT);
}

static struct dma_async_tx_descriptor *prep_xor_val(struct dma_chan *chan, dma_addr_t *sources,
						    unsigned int count, size_t length,
						    enum sum_check_flags *verdict,
						    unsigned long flags)
{
	struct gpucrypt_operation *operation = take_pq(chan, sources, count, NULL, length,
						       flags | DMA_PREP_PQ_DISABLE_Q);

	return operation ? as_check(operation, verdict, SUM_CHECK_P_RESULT) : NULL;
}

/*
 * We take a copy only to keep it behind its own parent. md does the others, which is faster, and
 * it must: its write-back journal and its reshape use a copy without waiting for it.
 */
static struct dma_async_tx_descriptor *prep_memcpy(struct dma_chan *chan, dma_addr_t to,
						   dma_addr_t from, size_t length,
						   unsigned long flags)
{
	struct gpucrypt_channel *channel = gpucrypt_channel_of(chan);
	struct gpucrypt_operation *operation;

	if (!gpucrypt_channel_chain_waits(channel))
		return NULL;
	operation = gpucrypt_channel_take(channel, GPUCRYPT_ACTION_COPY, flags);
	if (!operation)
		return NULL;
	operation->sums.shape.block_bytes = length;
	operation->sums.outputs[0] = address_of(chan, to);
	operation->blocks[0] = address_of(chan, from);
	return &operation->tx;
}

static struct dma_async_tx_descriptor *prep_interrupt(struct dma_chan *chan, unsigned long flags)
{
	struct gpucrypt_operation *operation;

	operation = gpucrypt_channel_take(gpucrypt_channel_of(chan), GPUCRYPT_ACTION_NONE, flags);
	return operation ? &operation->tx : NULL;
}

/*
 * Operations start when they are submitted, so this only frees abandoned ones. dm-integrity never
 * acknowledges the last operation of a chain, nor does md if it computed a block of a stripe that
 * it discards. Both later call async_tx_issue_pending_all(), which comes here for every channel.
 *
 * async_tx_quiesce() comes here too, but only for the channel of a chain that it still holds.
 * Acting on the next channel leaves that chain alone, and a call for all channels still covers all.
 */
static void issue_pending(struct dma_chan *chan)
{
	struct dma_chan *next = list_next_entry_circular(chan, &chan->device->channels, device_node);

	gpucrypt_channel_end_chains(gpucrypt_channel_of(next));
}

void gpucrypt_operations_offer(struct dma_device *device)
{
	static const enum dma_transaction_type types[] = {
		DMA_MEMCPY, DMA_XOR, DMA_XOR_VAL, DMA_PQ, DMA_PQ_VAL, DMA_INTERRUPT,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(types); i++)
		dma_cap_set(types[i], device->cap_mask);
	/* No array has more disks, so md never asks to continue a sum. */
	device->max_xor = GPUCRYPT_MAX_BLOCKS;
	dma_set_maxpq(device, GPUCRYPT_MAX_BLOCKS, 0);
	device->device_prep_dma_memcpy = prep_memcpy;
	device->device_prep_dma_xor = prep_xor;
	device->device_prep_dma_xor_val = prep_xor_val;
	device->device_prep_dma_pq = prep_pq;
	device->device_prep_dma_pq_val = prep_pq_val;
	device->device_prep_dma_interrupt = prep_interrupt;
	device->device_issue_pending = issue_pending;
	device->device_tx_status = gpucrypt_channel_status;
}
