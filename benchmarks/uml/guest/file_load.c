// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A job that reads or overwrites a file again and again, one request at a time. */
#include <linux/fs.h>
#include <linux/pagemap.h>
#include <linux/slab.h>

#include "bench.h"

#define FILE_BYTES SZ_8M

static int transfer(struct job *job, u8 *buffer, loff_t position)
{
	const struct load *load = job->load;
	u64 place = (job->number * FILE_BYTES + position) / PAGE_SIZE;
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
	WRITE_ONCE(job->finished_bytes, job->finished_bytes + load->bytes);
	return done == load->bytes ? 0 : -EIO;
}

void file_load_run(struct job *job)
{
	const struct load *load = job->load;
	u64 left = load->checked_requests ?: U64_MAX;
	u8 *buffer = kmalloc(load->bytes, GFP_KERNEL);
	loff_t position = 0;

	job->err = buffer ? 0 : -ENOMEM;
	if (buffer)
		memset(buffer, 0x5a, load->bytes);
	for (; left && !job->err && !READ_ONCE(job->stopping); left--) {
		/* Or a read would find plaintext in the page cache. */
		if (!position && load->direction == READS)
			invalidate_mapping_pages(job->file->f_mapping, 0, -1);
		job->err = transfer(job, buffer, position);
		position = (position + load->bytes) % FILE_BYTES;
		cond_resched();
	}
	kfree(buffer);
}
