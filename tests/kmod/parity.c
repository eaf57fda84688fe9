// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Calls the functions that md calls, and compares with the kernel's own code and with ISA-L. It
 * loads only if every test passes. The file has 30 data blocks, and then ISA-L's P and Q for
 * each number of disks from 4 to 32.
 */
#include <linux/async_tx.h>
#include <linux/kernel_read_file.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "../../crypto_provider/raid/compat.h"

#define FILE_DISKS	32
#define MOST_DISKS	255
#define FILE_BYTES	((FILE_DISKS - 2 + 2 * (FILE_DISKS - 3)) * PAGE_SIZE)

static char *file = "";
static unsigned int least = 4, most = FILE_DISKS, bytes = PAGE_SIZE;
static bool pairs = true, spin;

module_param(file, charp, 0);
MODULE_PARM_DESC(file, "The stripes from ISA-L");
module_param(least, uint, 0);
MODULE_PARM_DESC(least, "Disks in the first stripe");
module_param(most, uint, 0);
MODULE_PARM_DESC(most, "Disks in the last; above 32, only the kernel's code is the reference");
module_param(bytes, uint, 0);
MODULE_PARM_DESC(bytes, "In each block");
module_param(pairs, bool, 0);
MODULE_PARM_DESC(pairs, "Lose every pair of disks, and not just a few");
module_param(spin, bool, 0);
MODULE_PARM_DESC(spin, "Wait as md does: by spinning, with preemption off");

static void *stripes;
/* The last of the disks that are tried is a spare. */
static struct page *right[MOST_DISKS], *tried[MOST_DISKS + 1];
/* async_tx changes its arguments. */
static struct page *blocks[MOST_DISKS];
static unsigned int offsets[MOST_DISKS];
static addr_conv_t scribble[2 * MOST_DISKS];
static DECLARE_COMPLETION(done);

static void wake(void *unused)
{
	complete(&done);
}

static struct async_submit_ctl *begin(unsigned int disks, enum async_tx_flags flags,
				      struct dma_async_tx_descriptor *parent)
{
	static struct async_submit_ctl submit;

	memcpy(blocks, tried, disks * sizeof(*blocks));
	init_async_submit(&submit, flags | ASYNC_TX_FENCE, parent, NULL, NULL, scribble);
	return &submit;
}

/* Call it with preemption off, which it turns on. */
static void await(struct dma_async_tx_descriptor *tx)
{
	struct async_submit_ctl submit;

	if (spin)
		async_tx_quiesce(&tx);
	init_async_submit(&submit, ASYNC_TX_ACK, tx, wake, NULL, NULL);
	async_trigger_callback(&submit);
	async_tx_issue_pending_all();
	preempt_enable();
	wait_for_completion(&done);
}

static bool is_right(unsigned int disk)
{
	return !memcmp(page_address(tried[disk]), page_address(right[disk]), bytes);
}

/* As md does it. @one is below @other. */
static bool recovers(unsigned int disks, unsigned int one, unsigned int other)
{
	struct dma_async_tx_descriptor *tx = NULL;
	unsigned int p = disks - 2, q = disks - 1;
	struct async_submit_ctl *submit;

	memset(page_address(tried[one]), 0xf0, bytes);
	memset(page_address(tried[other]), 0x0d, bytes);
	preempt_disable();
	if (other < p) {
		tx = async_raid6_2data_recov(disks, bytes, one, other, blocks, offsets,
					     begin(disks, 0, NULL));
	} else if (other == p) {
		tx = async_raid6_datap_recov(disks, bytes, one, blocks, offsets,
					     begin(disks, 0, NULL));
	} else if (one != p) {
		submit = begin(disks, ASYNC_TX_XOR_ZERO_DST, NULL);
		blocks[one] = tried[p];
		tx = async_xor_offs(tried[one], 0, blocks, offsets, p, bytes, submit);
	}
	if (other == q)
		tx = async_gen_syndrome(blocks, offsets, disks, bytes, begin(disks, 0, tx));
	await(tx);
	return is_right(one) && is_right(other);
}

/* With one bit of that disk changed. Of the spare, that changes nothing. */
static bool checks_find(unsigned int disks, unsigned int disk, unsigned int wanted)
{
	u8 *byte = page_address(tried[disk]) + (disks * 397) % bytes;
	enum sum_check_flags both = ~0, only_p = ~0, only_q = ~0;
	struct page *spare = tried[MOST_DISKS];
	struct async_submit_ctl *submit;

	*byte ^= 0x10;
	preempt_disable();
	await(async_syndrome_val(blocks, offsets, disks, bytes, &both, spare, 0,
				 begin(disks, 0, NULL)));
	preempt_disable();
	submit = begin(disks, 0, NULL);
	blocks[disks - 2] = NULL;
	await(async_syndrome_val(blocks, offsets, disks, bytes, &only_q, spare, 0, submit));
	preempt_disable();
	await(async_xor_val_offs(tried[0], 0, blocks, offsets, disks - 1, bytes, &only_p,
				 begin(disks, 0, NULL)));
	*byte ^= 0x10;
	return both == wanted && only_p == (wanted & SUM_CHECK_P_RESULT) &&
	       only_q == (wanted & SUM_CHECK_Q_RESULT);
}

static bool kernel_agrees_with_isal(unsigned int disks)
{
	static void *addresses[MOST_DISKS];
	void *isal = stripes + (FILE_DISKS - 2 + 2 * (disks - 4)) * PAGE_SIZE;
	unsigned int i;

	for (i = 0; i < disks; i++) {
		addresses[i] = page_address(right[i]);
		memcpy(addresses[i], stripes + i % (FILE_DISKS - 2) * PAGE_SIZE + i / 30, bytes);
	}
	raid6_gen_syndrome(disks, bytes, addresses);
	for (i = 0; i < disks; i++)
		memcpy(page_address(tried[i]), addresses[i], bytes);
	return disks > FILE_DISKS || (!memcmp(addresses[disks - 2], isal, bytes) &&
				      !memcmp(addresses[disks - 1], isal + PAGE_SIZE, bytes));
}

static int test_disks(unsigned int disks)
{
	unsigned int one, other;

	if (!kernel_agrees_with_isal(disks) || !checks_find(disks, MOST_DISKS, 0) ||
	    !checks_find(disks, disks / 2 - 1, SUM_CHECK_P_RESULT | SUM_CHECK_Q_RESULT) ||
	    !checks_find(disks, disks - 2, SUM_CHECK_P_RESULT) ||
	    !checks_find(disks, disks - 1, SUM_CHECK_Q_RESULT)) {
		pr_err("%u disks: wrong parity, or a wrong verdict\n", disks);
		return -EBADMSG;
	}
	for (other = 1; other < disks; other++) {
		for (one = 0; one < other; one++) {
			bool wanted = pairs || (other >= disks - 3 && (!one || one == disks - 2));

			if (wanted && !recovers(disks, one, other)) {
				pr_err("%u disks: %u and %u came back wrong\n", disks, one, other);
				return -EBADMSG;
			}
			cond_resched();
		}
	}
	return 0;
}

static int fill(struct page **pages, unsigned int count)
{
	while (count--) {
		pages[count] = alloc_page(GFP_KERNEL);
		if (!pages[count])
			return -ENOMEM;
	}
	return 0;
}

static void empty(struct page **pages, unsigned int count)
{
	while (count--)
		if (pages[count])
			__free_page(pages[count]);
}

static int __init parity_init(void)
{
	unsigned int disks;
	int err;

	if (least < 4 || most > MOST_DISKS || !bytes || bytes > PAGE_SIZE || bytes % 512)
		return -EINVAL;
	err = kernel_read_file_from_path(file, 0, &stripes, FILE_BYTES, NULL, READING_FIRMWARE);
	if (err < 0)
		return err;
	err = err == FILE_BYTES ? 0 : -EINVAL;
	err = err ?: fill(right, ARRAY_SIZE(right)) ?: fill(tried, ARRAY_SIZE(tried));
	for (disks = least; disks <= most && !err; disks++)
		err = test_disks(disks);
	empty(right, ARRAY_SIZE(right));
	empty(tried, ARRAY_SIZE(tried));
	vfree(stripes);
	return err;
}

static void __exit parity_exit(void)
{
}

module_init(parity_init);
module_exit(parity_exit);

MODULE_DESCRIPTION("Compares parity through async_tx with the kernel's own and ISA-L's");
MODULE_LICENSE("Dual MIT/GPL");
