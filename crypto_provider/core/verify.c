// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * verify_every: redoes a sampled job on the CPU and compares.
 *
 * dm-crypt's source pages can change during a write, so the source is read
 * once, into a check buffer that feeds both paths. The buffer has two halves:
 * the CPU works in the first, and the worker's result is kept in the second.
 */
#include <crypto/scatterwalk.h>
#include <linux/bitmap.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "callbacks.h"
#include "copies.h"
#include "redo.h"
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

static unsigned int half_pages(const struct gpucrypt_job *job)
{
	return DIV_ROUND_UP(job->transfer.length, PAGE_SIZE);
}

static u8 *cpu_half(const struct gpucrypt_job *job)
{
	return pool + job->sample * PAGE_SIZE;
}

static u8 *worker_half(const struct gpucrypt_job *job)
{
	return cpu_half(job) + half_pages(job) * PAGE_SIZE;
}

/* Makes the job a sampled one, if a buffer is free. */
bool gpucrypt_verify_reserve(struct gpucrypt_job *job, u64 attachment_id)
{
	unsigned int count = 2 * half_pages(job);
	unsigned long first;

	spin_lock_bh(&pool_lock);
	first = bitmap_find_next_zero_area(pool_used, POOL_PAGES, 0, count, 0);
	if (first < POOL_PAGES) {
		bitmap_set(pool_used, first, count);
		job->sample = first;
		job->attachment_id = attachment_id;
	}
	spin_unlock_bh(&pool_lock);
	return gpucrypt_verify_sampled(job);
}

void gpucrypt_verify_release(struct gpucrypt_job *job)
{
	if (!gpucrypt_verify_sampled(job))
		return;
	memzero_explicit(cpu_half(job), job->transfer.length);
	memzero_explicit(worker_half(job), job->transfer.length);
	spin_lock_bh(&pool_lock);
	bitmap_clear(pool_used, job->sample, 2 * half_pages(job));
	spin_unlock_bh(&pool_lock);
	job->sample = -1;
}

void gpucrypt_verify_copy_in(struct gpucrypt_job *job, u8 *data)
{
	gpucrypt_job_service(job)->copy_in(job, cpu_half(job));
	memcpy(data, cpu_half(job), job->transfer.length);
}

void gpucrypt_verify_keep_result(struct gpucrypt_job *job, const u8 *result)
{
	memcpy(worker_half(job), result, job->transfer.length);
}

static void compare(struct gpucrypt_job *job)
{
	const struct gpucrypt_service *service = gpucrypt_job_service(job);

	if (job->err) {
		gpucrypt_verify_release(job);
		gpucrypt_redo_lost(job);
		return;
	}
	service->copy_out(job, cpu_half(job));
	gpucrypt_copies_finish();
	if (service->agree(job, cpu_half(job), worker_half(job))) {
		this_cpu_inc(READ_ONCE(job->client->stats)->values[GPUCRYPT_STAT_VERIFIED]);
		gpucrypt_job_count_result(job);
		if (job->input_length)
			gpucrypt_workers_credit(job->attachment_id);
	} else {
		gpucrypt_job_count(job, GPUCRYPT_STAT_REPLAYED);
		gpucrypt_workers_blame(job->attachment_id, job->op);
	}
	gpucrypt_verify_release(job);
	gpucrypt_callbacks_complete(job);
}

static void redo(struct gpucrypt_job *job)
{
	struct scatterlist *buffer = &pool_list[job->sample], scratch[2], *result;

	/* Only a named service's list is made in @scratch, and its CPU function is synchronous. */
	result = scatterwalk_ffwd(scratch, buffer, gpucrypt_job_result_offset(job));
	gpucrypt_job_service(job)->run_on_cpu(job, buffer, result, compare);
}

/* Checks the kept result, and completes the job with the CPU's. */
void gpucrypt_verify_finish(struct gpucrypt_job *job)
{
	gpucrypt_redo_defer(job, redo);
}
