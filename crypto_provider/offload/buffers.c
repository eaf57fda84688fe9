// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Private copies of requests, from a pool, since the request path may not allocate. Messages pass
 * through them. So do samples: the results, one in verify_every, that the CPU has to confirm.
 */
#include <crypto/algapi.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "offload/offload.h"

#define POOL_PAGES (SZ_4M / PAGE_SIZE)

static DEFINE_SPINLOCK(pool_lock);
static DECLARE_BITMAP(pool_used, POOL_PAGES);
static u8 *pool;
static struct scatterlist *pool_list;

/* Each half gets @length bytes or more. Not from a hard interrupt. */
bool gpucrypt_buffer_get(struct gpucrypt_buffer *buffer, unsigned int length)
{
	unsigned long pages = PFN_UP(length), first;

	spin_lock_bh(&pool_lock);
	first = bitmap_find_next_zero_area(pool_used, POOL_PAGES, 0, 2 * pages, 0);
	if (first < POOL_PAGES)
		bitmap_set(pool_used, first, 2 * pages);
	spin_unlock_bh(&pool_lock);
	if (first >= POOL_PAGES)
		return false;
	*buffer = (struct gpucrypt_buffer){ pool + first * PAGE_SIZE,
					    pool + (first + pages) * PAGE_SIZE, &pool_list[first] };
	return true;
}

void gpucrypt_buffer_put(struct gpucrypt_buffer *buffer)
{
	size_t bytes = 2 * (buffer->result - buffer->input);

	memzero_explicit(buffer->input, bytes);
	spin_lock_bh(&pool_lock);
	bitmap_clear(pool_used, buffer->list - pool_list, bytes / PAGE_SIZE);
	spin_unlock_bh(&pool_lock);
	if (buffer->sampled_from)
		gpucrypt_attachment_put(buffer->sampled_from);
	buffer->input = NULL;
}

/* Compares the worker's result with the CPU's, which is at @offset in the input's half. */
enum gpucrypt_stat gpucrypt_sample_judge(struct gpucrypt_buffer *buffer, unsigned int offset,
					 unsigned int length, enum gpucrypt_op op, dev_t volume)
{
	struct gpucrypt_attachment *attachment = buffer->sampled_from;

	if (crypto_memneq(buffer->input + offset, buffer->result, length)) {
		gpucrypt_quarantine_blame(attachment, GPUCRYPT_CHECK_SAMPLE, op, volume);
		return GPUCRYPT_STAT_REPLAYED;
	}
	if (attachment->service) {
		atomic_add_unless(&attachment->checks_passed, 1, INT_MAX);
		this_cpu_inc(attachment->service->stats->values[GPUCRYPT_STAT_VERIFIED]);
	} else {
		gpucrypt_stat_inc(GPUCRYPT_STAT_VERIFIED);
	}
	return GPUCRYPT_STAT_OFFLOADED;
}

int gpucrypt_buffers_init(void)
{
	unsigned int i;

	pool = vzalloc(POOL_PAGES * PAGE_SIZE);
	pool_list = kvmalloc_array(POOL_PAGES, sizeof(*pool_list), GFP_KERNEL);
	if (!pool || !pool_list) {
		gpucrypt_buffers_exit();
		return -ENOMEM;
	}
	sg_init_table(pool_list, POOL_PAGES);
	for (i = 0; i < POOL_PAGES; i++)
		sg_set_page(&pool_list[i], vmalloc_to_page(pool + i * PAGE_SIZE), PAGE_SIZE, 0);
	return 0;
}

void gpucrypt_buffers_exit(void)
{
	kvfree(pool_list);
	vfree(pool);
}
