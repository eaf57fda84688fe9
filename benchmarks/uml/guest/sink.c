// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /dev/sink: a disk that completes each bio at once, without touching its data, as DMA would. */
#include <linux/blkdev.h>

#include "bench.h"

static unsigned int seed;
static atomic64_t digest;

u64 sink_set_seed(unsigned int value)
{
	WRITE_ONCE(seed, value);
	return atomic64_xchg(&digest, 0);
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

static void submit(struct bio *bio)
{
	if (READ_ONCE(seed))
		touch_data(bio);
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
	set_capacity(disk, num_possible_cpus() * JOB_PAGES * PAGE_SECTORS);
	return add_disk(disk);
}
