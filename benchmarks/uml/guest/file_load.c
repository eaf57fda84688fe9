// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A job that reads or overwrites a file again and again, one request at a time. */
#include <linux/fs.h>
#include <linux/pagemap.h>
#include <linux/slab.h>

#include "bench.h"

/* On a disk, so many bytes of writes and their fsync() are a burst. */
#define SYNC_BYTES SZ_8M

static int transfer(struct job *job, u8 *buffer, loff_t position)
{
	const struct load *load = job->load;
	u64 place = job->number * JOB_PAGES + position / PAGE_SIZE;
	unsigned int pages = load->checked_requests ? load->bytes / PAGE_SIZE : 0, i;
	bool writes = load->direction == WRITES;
	ssize_t done;
	u64 sent_ns;

	for (i = 0; writes && i < pages; i++)
		fill_page(buffer + i * PAGE_SIZE, place + i, load->seed);
	sent_ns = ktime_get_ns();
	done = writes ? kernel_write(job->file, buffer, load->bytes, &position) :
			kernel_read(job->file, buffer, load->bytes, &position);
	note_latency(job, sent_ns);
	for (i = 0; !writes && i < pages; i++)
		job->digest += digest_page(buffer + i * PAGE_SIZE, place + i);
	return done == load->bytes ? 0 : -EIO;
}

void file_load_run(struct job *job)
{
	const struct load *load = job->load;
	u64 left = load->checked_requests ?: U64_MAX;
	u8 *buffer = kmalloc(load->bytes, GFP_KERNEL);
	struct inode *inode = file_inode(job->file);
	bool syncs = load->direction == WRITES && inode->i_sb->s_bdev;
	u64 start_ns = ktime_get_ns(), unsynced = 0;
	loff_t position = 0;

	job->err = buffer ? 0 : -ENOMEM;
	if (buffer)
		memset(buffer, 0x5a, load->bytes);
	for (; left && !job->err && !READ_ONCE(job->stopping); left--) {
		/* Or a read would find plaintext in the page cache. */
		if (!position && load->direction == READS)
			invalidate_mapping_pages(job->file->f_mapping, 0, -1);
		job->err = transfer(job, buffer, position);
		position = (position + load->bytes) % i_size_read(inode);
		unsynced += load->bytes;
		if (!syncs) {
			WRITE_ONCE(job->finished_bytes, job->finished_bytes + load->bytes);
		} else if (unsynced >= SYNC_BYTES) {
			job->err = job->err ?: vfs_fsync(job->file, 0);
			note_burst(job, start_ns, unsynced);
			start_ns = ktime_get_ns();
			unsynced = 0;
		}
		cond_resched();
	}
	kfree(buffer);
}
