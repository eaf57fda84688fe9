// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Calls the parity service, and compares with the kernel's own code and with ISA-L. It loads
 * only if every test passes. The file has 30 data blocks, and then ISA-L's P and Q for each
 * number of disks from 4 to 32.
 */
#include <gpucrypt_service.h>
#include <linux/kernel_read_file.h>
#include <linux/module.h>
#include <linux/raid/pq.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "../../examples/parity/gpucrypt_parity.h"

#ifndef GPUCRYPT_HAVE_GEN_SYNDROME
#define raid6_gen_syndrome raid6_call.gen_syndrome
#endif

#define FILE_DISKS	32
#define MOST_DISKS	255
#define FILE_BYTES	((FILE_DISKS - 2 + 2 * (FILE_DISKS - 3)) * PAGE_SIZE)

static char *file = "";
static unsigned int least = 4, most = FILE_DISKS, bytes = PAGE_SIZE;
static bool pairs = true;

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

static struct gpucrypt_handle *parity;
static void *stripes;
/* The data blocks, and then P and Q by the kernel. */
static void *blocks[MOST_DISKS];
/* With these coefficients, both sums of a whole stripe are zero. */
static u8 equations[MOST_DISKS][2];

static struct call {
	struct scatterlist input[MOST_DISKS + 1], output;
	u8 coefficients[MOST_DISKS + 1][2];
	u8 result[2 * PAGE_SIZE];
} *call;

static u8 times(u8 one, u8 other)
{
	u8 product = 0;

	for (; other; other >>= 1, one = one << 1 ^ (one >> 7) * 0x1d)
		product ^= other & 1 ? one : 0;
	return product;
}

static u8 inverse(u8 value)
{
	u8 guess = 1;

	while (times(value, guess) != 1)
		guess++;
	return guess;
}

static void add_block(unsigned int place, unsigned int disk, u8 first, u8 second)
{
	sg_set_buf(&call->input[place], blocks[disk], bytes);
	call->coefficients[place][0] = first;
	call->coefficients[place][1] = second;
}

static bool sum_blocks(unsigned int count, bool check)
{
	const struct gpucrypt_parity shape = { bytes, count, 2, check };
	struct gpucrypt_task task = { call->input, &call->output, gpucrypt_parity_input_bytes(shape),
				      gpucrypt_parity_output_bytes(shape) };

	memcpy(task.parameters, &shape, sizeof(shape));
	sg_set_buf(&call->input[count], call->coefficients, sizeof(call->coefficients));
	memset(call->result, 0xf0, sizeof(call->result));
	return !gpucrypt_service_call(parity, &task);
}

/* Solves the two equations for the lost disks. To lose P and Q is to compute them. */
static bool recovers(unsigned int disks, unsigned int one, unsigned int other)
{
	const u8 *a = equations[one], *b = equations[other];
	u8 scale = inverse(times(a[0], b[1]) ^ times(a[1], b[0]));
	unsigned int disk, count = 0;

	for (disk = 0; disk < disks; disk++) {
		const u8 *e = equations[disk];

		if (disk != one && disk != other)
			add_block(count++, disk, times(scale, times(e[0], b[1]) ^ times(e[1], b[0])),
				  times(scale, times(e[0], a[1]) ^ times(e[1], a[0])));
	}
	return sum_blocks(count, false) && !memcmp(call->result, blocks[one], bytes) &&
	       !memcmp(call->result + bytes, blocks[other], bytes);
}

/* With one bit of that disk changed, the check names its sector and the sums in @wanted. */
static bool check_finds(unsigned int disks, unsigned int changed, u8 wanted)
{
	unsigned int at = disks * 397 % bytes, i;
	u8 *byte = blocks[changed] + at;
	bool right;

	for (i = 0; i < disks; i++)
		add_block(i, i, equations[i][0], equations[i][1]);
	*byte ^= 0x10;
	right = sum_blocks(disks, true);
	*byte ^= 0x10;
	for (i = 0; i < bytes / GPUCRYPT_PARITY_SECTOR; i++)
		right &= call->result[i] == (i == at / GPUCRYPT_PARITY_SECTOR ? wanted : 0);
	return right;
}

/* Returns whether the kernel and ISA-L agree on it. */
static bool make_stripe(unsigned int disks)
{
	void *isal = stripes + (FILE_DISKS - 2 + 2 * (disks - 4)) * PAGE_SIZE;
	unsigned int i;

	for (i = 0; i < disks; i++) {
		memcpy(blocks[i], stripes + i % (FILE_DISKS - 2) * PAGE_SIZE + i / 30, bytes);
		equations[i][0] = i != disks - 1;
		equations[i][1] = i == disks - 2 ? 0 :
				  !i || i == disks - 1 ? 1 : times(equations[i - 1][1], 2);
	}
	raid6_gen_syndrome(disks, bytes, blocks);
	return disks > FILE_DISKS || (!memcmp(blocks[disks - 2], isal, bytes) &&
				      !memcmp(blocks[disks - 1], isal + PAGE_SIZE, bytes));
}

static int test_disks(unsigned int disks)
{
	unsigned int one, other;

	if (!make_stripe(disks) || !check_finds(disks, disks / 2 - 1, 3) ||
	    !check_finds(disks, disks - 2, 1) || !check_finds(disks, disks - 1, 2)) {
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

static int run_tests(void)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < MOST_DISKS; i++) {
		blocks[i] = (void *)__get_free_page(GFP_KERNEL);
		if (!blocks[i])
			err = -ENOMEM;
	}
	sg_init_table(call->input, ARRAY_SIZE(call->input));
	sg_init_one(&call->output, call->result, sizeof(call->result));
	for (i = least; i <= most && !err; i++)
		err = test_disks(i);
	for (i = 0; i < MOST_DISKS; i++)
		free_page((unsigned long)blocks[i]);
	return err;
}

static int __init parity_init(void)
{
	int err;

	if (least < 4 || most > MOST_DISKS || !bytes || bytes > PAGE_SIZE || bytes % 512)
		return -EINVAL;
	err = kernel_read_file_from_path(file, 0, &stripes, FILE_BYTES, NULL, READING_FIRMWARE);
	if (err < 0)
		return err;
	call = kzalloc(sizeof(*call), GFP_KERNEL);
	parity = gpucrypt_service_get(&gpucrypt_parity_service);
	err = err != FILE_BYTES ? -EINVAL : !call ? -ENOMEM : PTR_ERR_OR_ZERO(parity) ?: run_tests();
	if (err && !IS_ERR(parity))
		gpucrypt_service_put(parity);
	kfree(call);
	vfree(stripes);
	return err;
}

/* The service's counters last until then. */
static void __exit parity_exit(void)
{
	gpucrypt_service_put(parity);
}

module_init(parity_init);
module_exit(parity_exit);

MODULE_DESCRIPTION("Compares the parity service with the kernel's own code and ISA-L's");
MODULE_LICENSE("Dual MIT/GPL");
