// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The parity service's CPU function, in portable C, for modules that have none of their own. */
#include <gpucrypt_service.h>
#include <linux/module.h>
#include <linux/string.h>

#include "gpucrypt_parity.h"

/* So much of a block is worked on at once, on the stack. */
#define SLICE_BYTES	128U
#define SLICE_WORDS	(SLICE_BYTES / sizeof(u64))

static_assert(sizeof(struct gpucrypt_parity) == GPUCRYPT_PARAMETER_BYTES);

static struct gpucrypt_parity shape_of(const struct gpucrypt_task *task)
{
	return *(const struct gpucrypt_parity *)task->parameters;
}

static bool accepts(const struct gpucrypt_task *task)
{
	return gpucrypt_parity_valid(shape_of(task), task->input_bytes, task->output_bytes);
}

/* Multiplies each of eight bytes by 2, modulo 0x11d. */
static u64 double_bytes(u64 word)
{
	return (word & 0x7f7f7f7f7f7f7f7fULL) << 1 ^ (word >> 7 & 0x0101010101010101ULL) * 0x1d;
}

/* Adds @data, times each of the two coefficients, to that sum. It overwrites @data. */
static void add_slice(u64 sums[2][SLICE_WORDS], u64 *data, unsigned int first, unsigned int second)
{
	unsigned int i;

	for (; first | second; first >>= 1, second >>= 1) {
		for (i = 0; i < SLICE_WORDS; i++) {
			sums[0][i] ^= first & 1 ? data[i] : 0;
			sums[1][i] ^= second & 1 ? data[i] : 0;
			data[i] = double_bytes(data[i]);
		}
	}
}

static void compute(const struct gpucrypt_task *task)
{
	const struct gpucrypt_parity shape = shape_of(task);
	int inputs = sg_nents_for_len(task->input, task->input_bytes);
	int outputs = sg_nents_for_len(task->output, task->output_bytes);
	u64 data[SLICE_WORDS], sums[2][SLICE_WORDS];
	u8 coefficients[U8_MAX][2], report = 0;
	unsigned int at, i;

	sg_pcopy_to_buffer(task->input, inputs, coefficients, 2 * shape.blocks,
			   shape.blocks * shape.block_bytes);
	for (at = 0; at < shape.block_bytes; at += SLICE_BYTES) {
		memset(sums, 0, sizeof(sums));
		for (i = 0; i < shape.blocks; i++) {
			sg_pcopy_to_buffer(task->input, inputs, data, SLICE_BYTES,
					   i * shape.block_bytes + at);
			add_slice(sums, data, coefficients[i][0], coefficients[i][1]);
		}
		for (i = 0; i < shape.sums; i++) {
			if (!shape.check)
				sg_pcopy_from_buffer(task->output, outputs, sums[i], SLICE_BYTES,
						     i * shape.block_bytes + at);
			else if (memchr_inv(sums[i], 0, SLICE_BYTES))
				report |= 1 << i;
		}
		if (shape.check && !((at + SLICE_BYTES) % GPUCRYPT_PARITY_SECTOR)) {
			sg_pcopy_from_buffer(task->output, outputs, &report, 1,
					     at / GPUCRYPT_PARITY_SECTOR);
			report = 0;
		}
	}
}

const struct gpucrypt_service_type gpucrypt_parity_service = {
	.name = GPUCRYPT_PARITY_NAME,
	.version = GPUCRYPT_PARITY_VERSION,
	.accepts = accepts,
	.compute = compute,
};
EXPORT_SYMBOL_GPL(gpucrypt_parity_service);

MODULE_DESCRIPTION("RAID 5 and 6 parity, as a gpucrypt service");
MODULE_LICENSE("Dual MIT/GPL");
