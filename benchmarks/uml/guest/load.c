// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Runs one load when its parameter `load` is written, and gives the result when that is read.
 *
 *   in:  PREFIX FILES DIRECTION BYTES DEPTH JOBS RAMP_MS MEASURED_MS CHECKED_REQUESTS SEED
 *        DISK_MB_PER_S DISK_LATENCY_US PAUSE_US BURST_REQUESTS OTHER_BYTES OTHER_DEPTH
 *   out: BYTES WALL_NS CPU_NS DIGEST, and then pairs of a latency in nanoseconds and its count
 *
 * Job N runs on CPU N, and uses the volume, file or tree PREFIX<N modulo FILES>. With OTHER_BYTES,
 * one more job runs that other load on a disk of its own, and is not measured. WALL_NS leaves out
 * pauses, and CPU_NS the hogs.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/xxhash.h>

#include "bench.h"

struct reading {
	u64 bytes, wall_ns, busy_ns, cpu_ns;
};

static struct job jobs[NR_CPUS + 1];
static struct reading first, last;
static u64 digest;
static u32 latencies[LATENCY_BUCKETS];

void fill_page(void *page, u64 place, unsigned int seed)
{
	u64 *words = page, state = (place << 16 | seed) * PAGE_SIZE;
	unsigned int i;

	for (i = 0; i < PAGE_SIZE / sizeof(*words); i++)
		words[i] = (state + i) * 0x9e3779b97f4a7c15;
}

u64 digest_page(const void *page, u64 place)
{
	return xxh64(page, PAGE_SIZE, place);
}

void note_latency(struct job *job, u64 sent_ns)
{
	u64 ns = clamp(ktime_get_ns() - sent_ns, 16, (1ULL << LATENCY_BUCKETS / 16) - 1);

	if (READ_ONCE(job->measuring))
		job->latencies[16 * ilog2(ns) + (ns >> (ilog2(ns) - 4)) % 16]++;
}

void note_burst(struct job *job, u64 start_ns, u64 bytes)
{
	WRITE_ONCE(job->busy_ns, job->busy_ns + ktime_get_ns() - start_ns);
	WRITE_ONCE(job->finished_bytes, job->finished_bytes + bytes);
}

static int give_pages(struct job *job)
{
	unsigned int i;

	job->pages = job->pages ?: kvcalloc(JOB_PAGES, sizeof(*job->pages), GFP_KERNEL);
	if (!job->pages)
		return -ENOMEM;
	for (i = 0; i < JOB_PAGES && !job->pages[JOB_PAGES - 1]; i++) {
		job->pages[i] = alloc_page(GFP_KERNEL);
		if (!job->pages[i])
			return -ENOMEM;
		fill_page(page_address(job->pages[i]), i, 0);
	}
	return 0;
}

static int work(void *argument)
{
	struct job *job = argument;

	if (S_ISBLK(file_inode(job->file)->i_mode))
		block_load_run(job);
	else if (S_ISDIR(file_inode(job->file)->i_mode))
		tree_load_run(job);
	else
		file_load_run(job);
	complete(&job->ended);
	return 0;
}

static int prepare(struct job *job, const struct load *load, const char *path)
{
	int err = give_pages(job);

	if (err)
		return err;
	job->load = load;
	job->number = job - jobs;
	job->finished_bytes = 0;
	job->busy_ns = 0;
	job->stopping = false;
	memset(job->latencies, 0, sizeof(job->latencies));
	job->digest = 0;
	job->err = 0;
	init_completion(&job->ended);
	job->file = filp_open(path, O_RDWR | O_LARGEFILE, 0);
	if (job->file == ERR_PTR(-EISDIR))
		job->file = filp_open(path, O_RDONLY, 0);
	if (IS_ERR(job->file))
		return PTR_ERR(job->file);
	job->task = kthread_create_on_cpu(work, job, job->number % num_online_cpus(), "load/%u");
	if (IS_ERR(job->task))
		return PTR_ERR(job->task);
	get_task_struct(job->task);
	return 0;
}

/* A CPU that leaves its idle loop during one reading has that spell counted twice, or not at all. */
static long long settled_idle_ns(void)
{
	long long before, after = native_idle_ns();

	do {
		before = after;
		udelay(2);
		after = native_idle_ns();
	} while (abs(after - before) > 100 * NSEC_PER_USEC);
	return after;
}

static struct reading read_meters(unsigned int count, bool measuring)
{
	struct reading now = { .wall_ns = ktime_get_ns() };

	now.cpu_ns = now.wall_ns * num_online_cpus() - settled_idle_ns() - hogs_cpu_ns();
	for (unsigned int i = 0; i < count; i++) {
		now.bytes += READ_ONCE(jobs[i].finished_bytes);
		now.busy_ns += READ_ONCE(jobs[i].busy_ns) / count;
		WRITE_ONCE(jobs[i].measuring, measuring);
	}
	return now;
}

static void sleep_ms(unsigned int ms)
{
	usleep_range(ms * USEC_PER_MSEC, ms * USEC_PER_MSEC + 10);
}

static void measure(unsigned int count, unsigned int all, unsigned int ramp_ms, unsigned int ms)
{
	sleep_ms(ramp_ms);
	first = read_meters(count, true);
	sleep_ms(ms);
	last = read_meters(count, false);
	while (all--)
		WRITE_ONCE(jobs[all].stopping, true);
}

static int end_jobs(unsigned int all)
{
	int err = 0;

	digest = 0;
	memset(latencies, 0, sizeof(latencies));
	for (struct job *job = jobs; job < jobs + all; job++) {
		wait_for_completion(&job->ended);
		put_task_struct(job->task);
		fput(job->file);
		digest += job->digest;
		for (unsigned int i = 0; i < LATENCY_BUCKETS; i++)
			latencies[i] += job->latencies[i];
		err = err ?: job->err;
	}
	digest += sink_set_seed(0);
	sink_set_loaded(false);
	return err;
}

/* A failure leaves things behind, since the benchmark then ends. */
static int run(const char *text, const struct kernel_param *unused)
{
	unsigned int files, count, all, ramp_ms, measured_ms, rate, latency_us, i;
	static struct load load, other;
	char prefix[96], path[112];
	int err = 0;

	if (sscanf(text, "%95s %u %u %u %u %u %u %u %u %u %u %u %u %u %u %u", prefix, &files,
		   &load.direction, &load.bytes, &load.depth, &count, &ramp_ms, &measured_ms,
		   &load.checked_requests, &load.seed, &rate, &latency_us, &load.pause_us,
		   &load.burst_requests, &other.bytes, &other.depth) != 16 ||
	    !files || !load.depth || count > num_online_cpus() || !load.bytes ||
	    max(load.bytes, other.bytes) > MOST_BYTES || (load.bytes | other.bytes) % PAGE_SIZE)
		return -EINVAL;
	other.direction = load.direction;
	all = count + (other.bytes && !load.checked_requests);
	for (i = 0; i < all; i++) {
		snprintf(path, sizeof(path), "%s%u", prefix, i % files);
		err = prepare(&jobs[i], i < count ? &load : &other, path);
		if (err)
			return err;
	}

	sink_set_speed(rate, latency_us, all > count ? 2 : 1);
	sink_set_loaded(true);
	sink_set_seed(load.checked_requests ? load.seed : 0);
	for (i = 0; i < all; i++)
		wake_up_process(jobs[i].task);
	if (!load.checked_requests)
		measure(count, all, ramp_ms, measured_ms);
	return end_jobs(all);
}

/* A latency is the middle of its bucket. */
static int show(char *text, const struct kernel_param *unused)
{
	int at = sysfs_emit(text, "%llu %llu %lld %llu", last.bytes - first.bytes,
			    last.busy_ns - first.busy_ns ?: last.wall_ns - first.wall_ns,
			    last.cpu_ns - first.cpu_ns, digest);

	for (unsigned int i = 0; i < LATENCY_BUCKETS; i++)
		if (latencies[i])
			at += sysfs_emit_at(text, at, " %llu %u",
					    (33ULL + 2 * (i % 16)) << i / 16 >> 5, latencies[i]);
	return at + sysfs_emit_at(text, at, "\n");
}

static const struct kernel_param_ops operations = { .set = run, .get = show };
module_param_cb(load, &operations, NULL, 0600);
