// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The parity service on the CPU. With a provider loaded, md sends all its parity
 * this way, so the usual coefficients go to the vector code that md would have used.
 */
#include <linux/mm.h>
#include <linux/percpu.h>

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>
#endif

#include "compat.h"
#include "sums.h"

#define SECTOR		GPUCRYPT_PARITY_SECTOR
#define SLICE		4096U
#define VECTOR_ALIGN	64U
/* Missing blocks are read from the zero page, which pays only while there are few in a row. */
#define LONGEST_GAP	3U

/* Only tasks use it, with preemption off. */
struct workspace {
	u8 sums[2][SLICE];
	void *blocks[GPUCRYPT_MAX_BLOCKS + 2];
} __aligned(VECTOR_ALIGN);

/* Up to SLICE bytes of each block. */
struct slice {
	const struct gpucrypt_sums *job;
	struct workspace *space;
	unsigned int offset, bytes;
	bool aligned;		/* as vector code needs it */
	u8 *sums[2];
};

static struct workspace __percpu *workspaces;

static u8 *block_in(const struct slice *slice, unsigned int index)
{
	return slice->job->blocks[index] + slice->offset;
}

static u8 coefficient(const struct slice *slice, unsigned int index, unsigned int sum)
{
	return slice->job->coefficients[2 * index + sum];
}

#ifdef CONFIG_X86_64
/* A product is two lookups of four bits each. The kernel's own code leaves these registers alone. */
static bool add_product_with_vectors(u8 *sum, const u8 *block, u8 factor, unsigned int bytes)
{
	static const u64 nibbles[2] = { 0x0f0f0f0f0f0f0f0fULL, 0x0f0f0f0f0f0f0f0fULL };
	unsigned int at;

	if (!boot_cpu_has(X86_FEATURE_SSSE3))
		return false;
	kernel_fpu_begin();
	asm volatile("movdqu (%0), %%xmm5; movdqu 16(%0), %%xmm6; movdqu (%1), %%xmm7"
		     : : "r"(raid6_vgfmul[factor]), "r"(nibbles) : "memory");
	for (at = 0; at < bytes; at += 16)
		asm volatile("movdqa (%0), %%xmm0; movdqa %%xmm0, %%xmm1; psrlw $4, %%xmm1\n\t"
			     "pand %%xmm7, %%xmm0; movdqa %%xmm5, %%xmm2; pshufb %%xmm0, %%xmm2\n\t"
			     "pand %%xmm7, %%xmm1; movdqa %%xmm6, %%xmm3; pshufb %%xmm1, %%xmm3\n\t"
			     "pxor %%xmm3, %%xmm2; pxor (%1), %%xmm2; movdqa %%xmm2, (%1)"
			     : : "r"(block + at), "r"(sum + at) : "memory");
	kernel_fpu_end();
	return true;
}
#else
static bool add_product_with_vectors(u8 *sum, const u8 *block, u8 factor, unsigned int bytes)
{
	return false;
}
#endif

static void add_product(const struct slice *slice, u8 *sum, const u8 *block, u8 factor)
{
	unsigned int at;

	if (slice->aligned && add_product_with_vectors(sum, block, factor, slice->bytes))
		return;
	for (at = 0; at < slice->bytes; at++)
		sum[at] ^= raid6_gfmul[factor][block[at]];
}

/*
 * Sets the sums from the leading blocks whose coefficients are those of P and Q,
 * or of Q alone. Returns how many blocks that took: none, or two or more.
 */
static unsigned int start_with_syndrome(const struct slice *slice)
{
	const struct gpucrypt_parity *shape = &slice->job->shape;
	void **disks = slice->space->blocks, *zeros = page_address(ZERO_PAGE(0));
	unsigned int q = shape->sums - 1, count = 0, taken, next;

	for (taken = 0; taken < shape->blocks && (!q || coefficient(slice, taken, 0) == 1); taken++) {
		unsigned int end = min(count + LONGEST_GAP + 1, GPUCRYPT_MAX_BLOCKS - 2);

		for (next = count; next < end && raid6_gfexp[next] != coefficient(slice, taken, q);)
			disks[next++] = zeros;
		if (next == end)
			break;
		disks[next] = block_in(slice, taken);
		count = next + 1;
	}
	if (taken < 2)
		return 0;
	disks[count] = q ? slice->sums[0] : slice->space->sums[1];
	disks[count + 1] = slice->sums[q];
	raid6_gen_syndrome(count + 2, slice->bytes, disks);
	return taken;
}

/* Adds the blocks from @first on. If that is all of them, the sum has not been set yet. */
static void finish_sum(const struct slice *slice, unsigned int which, unsigned int first)
{
	unsigned int count = slice->job->shape.blocks, plain = 0, i;
	u8 *sum = slice->sums[which];

	if (sum == block_in(slice, 0))
		first = 1;
	else if (!first && coefficient(slice, 0, which) == 1)
		memcpy(sum, block_in(slice, first++), slice->bytes);
	else if (!first)
		memset(sum, 0, slice->bytes);
	for (i = first; i < count; i++) {
		u8 factor = coefficient(slice, i, which);

		if (factor == 1 && slice->aligned)
			slice->space->blocks[plain++] = block_in(slice, i);
		else if (factor)
			add_product(slice, sum, block_in(slice, i), factor);
	}
	if (plain)
		xor_gen(sum, slice->space->blocks, plain, slice->bytes);
}

static void report_mismatches(const struct slice *slice)
{
	u8 *report = slice->job->outputs[0] + slice->offset / SECTOR;
	unsigned int at, which;

	for (at = 0; at < slice->bytes; at += SECTOR, report++) {
		*report = 0;
		for (which = 0; which < slice->job->shape.sums; which++)
			if (memchr_inv(slice->sums[which] + at, 0, min(SECTOR, slice->bytes - at)))
				*report |= BIT(which);
	}
}

/* With @direct, the sums are formed in the outputs, and otherwise in the workspace. */
static void compute_slice(struct slice *slice, bool direct)
{
	const struct gpucrypt_sums *job = slice->job;
	unsigned int first = 0, which;

	for (which = 0; which < job->shape.sums; which++)
		slice->sums[which] = direct ? job->outputs[which] + slice->offset :
					      slice->space->sums[which];
	if (slice->aligned && slice->sums[0] != block_in(slice, 0))
		first = start_with_syndrome(slice);
	for (which = 0; which < job->shape.sums; which++)
		finish_sum(slice, which, first);
	if (job->shape.check)
		report_mismatches(slice);
	else if (!direct)
		for (which = 0; which < job->shape.sums; which++)
			memcpy(job->outputs[which] + slice->offset, slice->sums[which], slice->bytes);
}

/* In a task, with bottom halves on. Unlike a worker, it takes blocks of any length. */
void gpucrypt_sums_compute(const struct gpucrypt_sums *sums)
{
	const struct gpucrypt_parity *shape = &sums->shape;
	u8 *first = sums->outputs[0], *last = shape->check ? first : sums->outputs[shape->sums - 1];
	unsigned long addresses = shape->check ? 0 : (unsigned long)first | (unsigned long)last;
	struct slice slice = { .job = sums };
	/* md often adds blocks to the first one, which is no reason to use the workspace. */
	bool adds = shape->sums == 1 && sums->coefficients[0] == 1;
	bool direct = !shape->check;
	unsigned int i;

	for (i = 0; i < shape->blocks; i++) {
		addresses |= (unsigned long)sums->blocks[i];
		if ((i || !adds) && (sums->blocks[i] == first || sums->blocks[i] == last))
			direct = false;
	}
	slice.aligned = IS_ALIGNED(addresses, VECTOR_ALIGN) && IS_ALIGNED(shape->block_bytes, SECTOR);
	slice.space = get_cpu_ptr(workspaces);
	for (; slice.offset < shape->block_bytes; slice.offset += SLICE) {
		slice.bytes = min(shape->block_bytes - slice.offset, SLICE);
		compute_slice(&slice, direct);
	}
	put_cpu_ptr(workspaces);
}

int gpucrypt_sums_init(void)
{
	workspaces = alloc_percpu(struct workspace);
	return workspaces ? 0 : -ENOMEM;
}

void gpucrypt_sums_exit(void)
{
	free_percpu(workspaces);
}
