// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * /dev/sink: a disk that does not touch a bio's data, as DMA would not. It completes a bio at once,
 * or has a rate and a latency. Then transfers take turns, latencies overlap, and bios end in softirq.
 * Beyond the jobs' parts it has room for file systems, and there it keeps what those need.
 */
#include <linux/blkdev.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "bench.h"

/* As in stacks.py. */
#define FIRST_KEPT_SECTOR	(SZ_4G / SECTOR_SIZE)

static DEFINE_XARRAY(kept_sectors);
static bool is_loaded;

static unsigned int seed;
static atomic64_t digest;

static unsigned int rate, delay_us, disk_count;
static atomic64_t free_at_ns[2];

struct transfer {
	struct hrtimer timer;
	struct bio *bio;
};

void sink_set_speed(unsigned int megabytes_per_s, unsigned int latency_us, unsigned int disks)
{
	rate = megabytes_per_s;
	delay_us = latency_us;
	disk_count = disks;
}

u64 sink_set_seed(unsigned int value)
{
	WRITE_ONCE(seed, value);
	return atomic64_xchg(&digest, 0);
}

void sink_set_loaded(bool loaded)
{
	WRITE_ONCE(is_loaded, loaded);
}

static void keep_sector(sector_t sector, u8 *data, bool writes)
{
	u8 *kept = xa_load(&kept_sectors, sector);

	if (!kept) {
		kept = kzalloc(SECTOR_SIZE, GFP_NOIO | __GFP_NOFAIL);
		xa_store(&kept_sectors, sector, kept, GFP_NOIO | __GFP_NOFAIL);
	}
	memcpy(writes ? kept : data, writes ? data : kept, SECTOR_SIZE);
}

static void keep_data(struct bio *bio)
{
	struct bvec_iter iter;
	struct bio_vec part;

	bio_for_each_segment(part, bio, iter)
		for (unsigned int at = 0; at < part.bv_len; at += SECTOR_SIZE)
			keep_sector(iter.bi_sector + at / SECTOR_SIZE, bvec_virt(&part) + at,
				    op_is_write(bio_op(bio)));
}

static void touch_data(struct bio *bio)
{
	struct bvec_iter iter;
	struct bio_vec part;

	bio_for_each_segment(part, bio, iter) {
		u64 place = iter.bi_sector / PAGE_SECTORS;

		if (part.bv_len != PAGE_SIZE)
			bio->bi_status = BLK_STS_IOERR;
		else if (op_is_write(bio_op(bio)))
			atomic64_add(digest_page(bvec_virt(&part), place), &digest);
		else
			fill_page(bvec_virt(&part), place, seed);
	}
}

static enum hrtimer_restart end_transfer(struct hrtimer *timer)
{
	struct transfer *transfer = container_of(timer, struct transfer, timer);

	bio_endio(transfer->bio);
	kfree(transfer);
	return HRTIMER_NORESTART;
}

static void start_transfer(struct bio *bio)
{
	unsigned int job = bio->bi_iter.bi_sector / (JOB_PAGES * PAGE_SECTORS);
	struct transfer *transfer = kmalloc(sizeof(*transfer), GFP_NOIO | __GFP_NOFAIL);
	atomic64_t *free_at = &free_at_ns[job % disk_count];
	s64 takes_ns = bio->bi_iter.bi_size * NSEC_PER_USEC / rate;
	s64 now = ktime_get_ns(), seen = atomic64_read(free_at);

	while (!atomic64_try_cmpxchg(free_at, &seen, max(seen, now) + takes_ns))
		cpu_relax();
	transfer->bio = bio;
	hrtimer_setup(&transfer->timer, end_transfer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_SOFT);
	hrtimer_start(&transfer->timer, max(seen, now) + takes_ns + delay_us * NSEC_PER_USEC,
		      HRTIMER_MODE_ABS_PINNED_SOFT);
}

static void submit(struct bio *bio)
{
	if (bio->bi_iter.bi_sector >= FIRST_KEPT_SECTOR) {
		if (!READ_ONCE(is_loaded) || bio->bi_opf & REQ_META)
			keep_data(bio);
	} else if (READ_ONCE(seed)) {
		touch_data(bio);
	}
	if (rate)
		start_transfer(bio);
	else
		bio_endio(bio);
}

static const struct block_device_operations operations = { .submit_bio = submit };

int sink_init(void)
{
	struct queue_limits limits = {
		.max_hw_sectors = SZ_1M / SECTOR_SIZE,
		.max_segments = BIO_MAX_VECS,
		.features = BLK_FEAT_SYNCHRONOUS,
	};
	struct gendisk *disk = blk_alloc_disk(&limits, NUMA_NO_NODE);

	if (IS_ERR(disk))
		return PTR_ERR(disk);
	strscpy(disk->disk_name, "sink");
	disk->fops = &operations;
	disk->flags = GENHD_FL_NO_PART;
	set_capacity(disk, SZ_1T / SECTOR_SIZE);
	return add_disk(disk);
}
