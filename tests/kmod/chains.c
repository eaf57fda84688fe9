// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Holds and drops chains of operations as async_tx's callers do. Load it while the worker is
 * stopped. It loads only if every test passes.
 */
#include <linux/async_tx.h>
#include <linux/module.h>

/* More operations than a channel has. */
#define MANY 400

enum { ONE, OTHER, THIRD, SUM, COPY, PAGES };

static struct page *pages;
static addr_conv_t scribble[8];

static void ignore(void *unused)
{
}

/* With two blocks it looks like dm-integrity's, and with three it goes to the worker. */
static struct dma_async_tx_descriptor *add(unsigned int count, enum async_tx_flags flags,
					   struct dma_async_tx_descriptor *parent)
{
	struct page *blocks[] = { pages + ONE, pages + OTHER, pages + THIRD };
	struct async_submit_ctl submit;

	init_async_submit(&submit, flags | ASYNC_TX_XOR_ZERO_DST, parent, ignore, NULL, scribble);
	return async_xor(pages + SUM, blocks, 0, count, PAGE_SIZE, &submit);
}

static struct dma_async_tx_descriptor *copy(unsigned int from,
					    struct dma_async_tx_descriptor *parent)
{
	struct async_submit_ctl submit;

	init_async_submit(&submit, ASYNC_TX_FENCE, parent, NULL, NULL, NULL);
	return async_memcpy(pages + COPY, pages + from, 0, 0, PAGE_SIZE, &submit);
}

static bool is_full_of(unsigned int page, u8 byte)
{
	return !memchr_inv(page_address(pages + page), byte, PAGE_SIZE);
}

/* Operations complete in order, so this waits for all of the channel's. */
static void drain(void)
{
	struct dma_async_tx_descriptor *last = add(3, 0, NULL);

	async_tx_quiesce(&last);
}

/* md's write-back journal and its reshape use a copy at once. */
static bool a_copy_with_no_parent_passes_a_fence(void)
{
	add(3, ASYNC_TX_FENCE | ASYNC_TX_ACK, NULL);
	return !copy(OTHER, NULL) && is_full_of(COPY, 2) && is_full_of(SUM, 0);
}

static bool a_copy_with_a_parent_waits_for_it(void)
{
	struct dma_async_tx_descriptor *tx = copy(SUM, add(3, ASYNC_TX_FENCE, NULL));
	bool waited = tx && is_full_of(SUM, 0);

	async_tx_quiesce(&tx);
	return waited && is_full_of(COPY, 1 ^ 2 ^ 4);
}

static void count_call(void *calls)
{
	++*(unsigned int *)calls;
}

/* The first XOR of a small write to a RAID 5. md goes on as if its callback had run. */
static bool subtracts_at_once(struct dma_async_tx_descriptor *parent, u8 expected)
{
	struct page *blocks[] = { pages + SUM, pages + ONE };
	struct dma_async_tx_descriptor *tx;
	struct async_submit_ctl submit;
	unsigned int calls = 0;
	bool done;

	init_async_submit(&submit, ASYNC_TX_FENCE | ASYNC_TX_XOR_DROP_DST, parent, count_call,
			  &calls, scribble);
	tx = async_xor(pages + SUM, blocks, 0, ARRAY_SIZE(blocks), PAGE_SIZE, &submit);
	done = calls == 1 && is_full_of(SUM, expected);
	async_tx_quiesce(&tx);
	return done && calls == 1;
}

/* It has no need of the earlier sum, which therefore stays with the worker. */
static bool old_data_is_subtracted_past_a_fence(void)
{
	add(3, ASYNC_TX_FENCE | ASYNC_TX_ACK, NULL);
	return subtracts_at_once(NULL, 1) && is_full_of(SUM, 1);
}

static bool old_data_is_subtracted_after_its_parent(void)
{
	return subtracts_at_once(add(3, ASYNC_TX_FENCE, NULL), BIT(OTHER) ^ BIT(THIRD));
}

static bool a_dropped_chain_is_not_taken_for_the_parent(void)
{
	bool passed;

	add(2, 0, NULL);
	passed = old_data_is_subtracted_after_its_parent();
	async_tx_issue_pending_all();
	return passed;
}

/* dm-integrity can be preempted in a chain, while md fills the channel. */
static bool a_held_operation_is_not_reused(void)
{
	struct dma_async_tx_descriptor *held = add(2, 0, NULL);
	dma_cookie_t cookie = held->cookie;
	unsigned int i;

	/* async_tx_quiesce() does this before it acknowledges. */
	dma_async_issue_pending(held->chan);
	for (i = 0; i < MANY; i++)
		add(3, ASYNC_TX_ACK, NULL);
	if (held->cookie != cookie || async_tx_test_ack(held))
		return false;
	add(2, ASYNC_TX_ACK, held);
	return true;
}

static bool a_dropped_chain_is_acknowledged(void)
{
	struct dma_async_tx_descriptor *last = add(2, 0, add(2, 0, NULL));

	async_tx_issue_pending_all();
	return async_tx_test_ack(last);
}

static int run(bool (*test)(void))
{
	bool passed;

	clear_page(page_address(pages + SUM));
	clear_page(page_address(pages + COPY));
	/* Each CPU has its own channel. */
	preempt_disable();
	passed = test();
	drain();
	preempt_enable();
	if (!passed)
		pr_err("%ps failed\n", test);
	return !passed;
}

static int __init chains_init(void)
{
	unsigned int failures, i;

	pages = alloc_pages(GFP_KERNEL | __GFP_COMP, order_base_2(PAGES));
	if (!pages)
		return -ENOMEM;
	for (i = ONE; i <= THIRD; i++)
		memset(page_address(pages + i), BIT(i), PAGE_SIZE);
	failures = run(a_copy_with_no_parent_passes_a_fence);
	failures += run(a_copy_with_a_parent_waits_for_it);
	failures += run(old_data_is_subtracted_past_a_fence);
	failures += run(old_data_is_subtracted_after_its_parent);
	failures += run(a_dropped_chain_is_not_taken_for_the_parent);
	failures += run(a_held_operation_is_not_reused);
	failures += run(a_dropped_chain_is_acknowledged);
	__free_pages(pages, order_base_2(PAGES));
	return failures ? -EBADMSG : 0;
}

static void __exit chains_exit(void)
{
}

module_init(chains_init);
module_exit(chains_exit);

MODULE_DESCRIPTION("Holds and drops chains of async_tx operations");
MODULE_LICENSE("Dual MIT/GPL");
