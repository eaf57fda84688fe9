/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The benchmark's module: load from kernel threads, since system calls are slow here. */
#ifndef BENCH_H
#define BENCH_H

#include <linux/completion.h>
#include <linux/llist.h>
#include <linux/sizes.h>

/* So that a job's data comes from memory, and not from a cache. */
#define JOB_PAGES	(SZ_128M / PAGE_SIZE)
#define MOST_BYTES	SZ_1M

/* Latencies are counted in buckets: 16 for each power of two of nanoseconds. */
#define LATENCY_BUCKETS	(16 * 36)

enum direction { READS, WRITES, MIXED };

struct load {
	enum direction direction;
	unsigned int bytes;	/* of a request */
	unsigned int depth;
	/* If not zero, the job sleeps so long before each burst of requests. */
	unsigned int pause_us;
	unsigned int burst_requests;
	/* If not zero, each job makes this many requests, with known data, and digests it. */
	unsigned int checked_requests;
	unsigned int seed;
};

struct job {
	const struct load *load;
	bool measuring;
	bool stopping;
	unsigned int number;
	struct file *file;
	struct page **pages;
	u64 next_page;
	u64 finished_bytes;
	u64 busy_ns;		/* in the bursts that have finished */
	u32 latencies[LATENCY_BUCKETS];
	u64 digest;
	int err;
	struct task_struct *task;
	struct completion ended;
	struct llist_head returned ____cacheline_aligned;
} ____cacheline_aligned;

void block_load_run(struct job *job);
void file_load_run(struct job *job);
void tree_load_run(struct job *job);

void note_latency(struct job *job, u64 sent_ns);
/* For a job that counts whole bursts, and only the time that they take. */
void note_burst(struct job *job, u64 start_ns, u64 bytes);

/* A page of data that depends on @place and @seed, and a digest that depends on the place too. */
void fill_page(void *page, u64 place, unsigned int seed);
u64 digest_page(const void *page, u64 place);

int sink_init(void);
/* A rate of zero ends each bio at once. With two disks, odd jobs have the second. */
void sink_set_speed(unsigned int megabytes_per_s, unsigned int latency_us, unsigned int disks);
/* With a seed, reads get known data and writes are digested. Returns the digest so far. */
u64 sink_set_seed(unsigned int seed);
/* While this is set, it keeps only the metadata of a file system. */
void sink_set_loaded(bool loaded);

/* Of the threads that keep every CPU busy, so far. */
u64 hogs_cpu_ns(void);

#endif
