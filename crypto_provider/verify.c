// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * verify_every: redoes a sampled request on the CPU and compares.
 *
 * dm-crypt's source pages can change during a write, so the source is read
 * once, into a check buffer that feeds both paths. The buffer has two halves:
 * the CPU works in the first, and the worker's result is kept in the second.
 */
#include <crypto/scatterwalk.h>
#include <crypto/algapi.h>
#include <linux/bitmap.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "fallback.h"
#include "stats.h"
#include "verify.h"
#include "workers.h"

#define POOL_PAGES (SZ_4M / PAGE_SIZE)

static u8 *pool;
static struct scatterlist *pool_list;	/* one entry a page */
static DECLARE_BITMAP(pool_used, POOL_PAGES);
static DEFINE_SPINLOCK(pool_lock);

int gpucrypt_verify_init(void)
{
	unsigned int i;

	pool = vzalloc(POOL_PAGES * PAGE_SIZE);
	pool_list = kvmalloc_array(POOL_PAGES, sizeof(*pool_list), GFP_KERNEL);
	if (!pool || !pool_list) {
		gpucrypt_verify_exit();
		return -ENOMEM;
	}
	sg_init_table(pool_list, POOL_PAGES);
	for (i = 0; i < POOL_PAGES; i++)
		sg_set_page(&pool_list[i], vmalloc_to_page(pool + i * PAGE_SIZE), PAGE_SIZE, 0);
	return 0;
}

void gpucrypt_verify_exit(void)
{
	kvfree(pool_list);
	vfree(pool);
}

static unsigned int half_pages(const struct gpucrypt_request *r)
{
	return DIV_ROUND_UP(r->outer->cryptlen, PAGE_SIZE);
}

static u8 *cpu_half(const struct gpucrypt_request *r)
{
	return pool + r->sample * PAGE_SIZE;
}

static u8 *worker_half(const struct gpucrypt_request *r)
{
	return cpu_half(r) + half_pages(r) * PAGE_SIZE;
}

/* Makes the request a sampled one, if a buffer is free. */
bool gpucrypt_verify_reserve(struct gpucrypt_request *r)
{
	unsigned int count = 2 * half_pages(r);
	unsigned long first;

	spin_lock_bh(&pool_lock);
	first = bitmap_find_next_zero_area(pool_used, POOL_PAGES, 0, count, 0);
	if (first < POOL_PAGES) {
		bitmap_set(pool_used, first, count);
		r->sample = first;
	}
	spin_unlock_bh(&pool_lock);
	return gpucrypt_verify_sampled(r);
}

void gpucrypt_verify_release(struct gpucrypt_request *r)
{
	if (!gpucrypt_verify_sampled(r))
		return;
	memzero_explicit(cpu_half(r), r->outer->cryptlen);
	memzero_explicit(worker_half(r), r->outer->cryptlen);
	spin_lock_bh(&pool_lock);
	bitmap_clear(pool_used, r->sample, 2 * half_pages(r));
	spin_unlock_bh(&pool_lock);
	r->sample = -1;
}

void gpucrypt_verify_copy_in(struct gpucrypt_request *r, u8 *data)
{
	scatterwalk_map_and_copy(cpu_half(r), r->outer->src, 0, r->outer->cryptlen, 0);
	memcpy(data, cpu_half(r), r->outer->cryptlen);
}

void gpucrypt_verify_keep_result(struct gpucrypt_request *r, const u8 *result)
{
	memcpy(worker_half(r), result, r->outer->cryptlen);
}

static void compare(struct gpucrypt_request *r)
{
	unsigned int length = r->outer->cryptlen;

	if (r->err) {
		gpucrypt_verify_release(r);
		gpucrypt_fallback_replay(r);
		return;
	}
	if (crypto_memneq(cpu_half(r), worker_half(r), length)) {
		gpucrypt_stat_inc(GPUCRYPT_STAT_REPLAYED);
		gpucrypt_workers_distrust(r->attachment_id);
	} else {
		gpucrypt_stat_inc(GPUCRYPT_STAT_VERIFIED);
		gpucrypt_request_count_offloaded(r);
	}
	scatterwalk_map_and_copy(cpu_half(r), r->outer->dst, 0, length, 1);
	gpucrypt_verify_release(r);
	gpucrypt_fallback_deliver(r);
}

static void redo(struct gpucrypt_request *r)
{
	gpucrypt_fallback_rerun(r, &pool_list[r->sample], &pool_list[r->sample], compare);
}

/* Checks the kept result, and completes the request with the CPU's. */
void gpucrypt_verify_finish(struct gpucrypt_request *r)
{
	gpucrypt_request_defer(r, redo);
}
