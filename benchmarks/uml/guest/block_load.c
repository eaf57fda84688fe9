// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A job that keeps bios in flight on a volume, going round its pages and its part of the disk. */
#include <linux/blkdev.h>
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/slab.h>

#include "bench.h"

/* Reading the clock for more would slow the fastest loads. */
#define TIMED_IN_FLIGHT	8

struct io {
	struct llist_node node;
	u64 first_page;
	bool writes;
	bool timed;
	u64 sent_ns;
	struct bio bio;
	struct bio_vec vectors[MOST_BYTES / PAGE_SIZE];
};

static u64 place_of(const struct job *job, u64 page)
{
	return job->number * JOB_PAGES + page % JOB_PAGES;
}

static void end_io(struct bio *bio)
{
	struct job *job = bio->bi_private;

	if (llist_add(&container_of(bio, struct io, bio)->node, &job->returned))
		wake_up_process(job->task);
}

static void send(struct job *job, struct io *io)
{
	const struct load *load = job->load;
	unsigned int count = load->bytes / PAGE_SIZE;

	/* A request does not wrap round. */
	if (job->next_page % JOB_PAGES + count > JOB_PAGES)
		job->next_page = round_up(job->next_page, JOB_PAGES);
	io->writes = load->direction == MIXED ? hash_64(job->next_page / count, 1) :
						load->direction == WRITES;
	bio_init(&io->bio, I_BDEV(job->file->f_mapping->host), io->vectors, ARRAY_SIZE(io->vectors),
		 io->writes ? REQ_OP_WRITE | REQ_SYNC : REQ_OP_READ);
	io->first_page = job->next_page;
	io->bio.bi_iter.bi_sector = place_of(job, job->next_page) * PAGE_SECTORS;
	io->bio.bi_end_io = end_io;
	io->bio.bi_private = job;
	for (; count--; job->next_page++) {
		struct page *page = job->pages[job->next_page % JOB_PAGES];

		if (load->checked_requests && io->writes)
			fill_page(page_address(page), place_of(job, job->next_page), load->seed);
		__bio_add_page(&io->bio, page, PAGE_SIZE, 0);
	}
	io->sent_ns = io->timed ? ktime_get_ns() : 0;
	submit_bio(&io->bio);
}

static void finish(struct job *job, struct io *io)
{
	const struct load *load = job->load;
	u64 page = io->first_page, end = page + load->bytes / PAGE_SIZE;

	if (io->timed)
		note_latency(job, io->sent_ns);
	if (io->bio.bi_status)
		job->err = blk_status_to_errno(io->bio.bi_status);
	for (; load->checked_requests && !io->writes && page < end; page++)
		job->digest += digest_page(page_address(job->pages[page % JOB_PAGES]),
					   place_of(job, page));
	if (!load->pause_us)
		WRITE_ONCE(job->finished_bytes, job->finished_bytes + load->bytes);
	bio_uninit(&io->bio);
}

/* Returns when it has made so many requests, or has been stopped. */
static void run_requests(struct job *job, struct io *ios, u64 left)
{
	unsigned int in_flight = 0;
	struct io *io, *next;

	for (; in_flight < job->load->depth && left; left--) {
		ios[in_flight].timed = in_flight < TIMED_IN_FLIGHT;
		send(job, &ios[in_flight++]);
	}
	while (in_flight) {
		set_current_state(TASK_IDLE);
		if (llist_empty(&job->returned))
			schedule();
		__set_current_state(TASK_RUNNING);
		llist_for_each_entry_safe(io, next, llist_del_all(&job->returned), node) {
			finish(job, io);
			if (left && !READ_ONCE(job->stopping)) {
				left--;
				send(job, io);
			} else {
				in_flight--;
			}
		}
		cond_resched();
	}
}

static void run_bursts(struct job *job, struct io *ios)
{
	const struct load *load = job->load;

	for (;;) {
		u64 start_ns = ktime_get_ns() + load->pause_us * NSEC_PER_USEC;

		/* In steps, so as to notice the end of the run. */
		while (!READ_ONCE(job->stopping) && ktime_get_ns() < start_ns)
			usleep_range(1000, 1010);
		if (READ_ONCE(job->stopping))
			return;
		start_ns = ktime_get_ns();
		run_requests(job, ios, load->burst_requests);
		note_burst(job, start_ns, load->burst_requests * load->bytes);
	}
}

void block_load_run(struct job *job)
{
	const struct load *load = job->load;
	struct io *ios = kvcalloc(load->depth, sizeof(*ios), GFP_KERNEL);

	if (load->checked_requests)
		job->next_page = 0;
	if (!ios)
		job->err = -ENOMEM;
	else if (load->pause_us && !load->checked_requests)
		run_bursts(job, ios);
	else
		run_requests(job, ios, load->checked_requests ?: U64_MAX);
	kvfree(ios);
}
