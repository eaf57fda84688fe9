// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Runs one load when its parameter `load` is written, and gives the result when that is read.
 *
 *   in:  PREFIX FILES WRITES BYTES DEPTH JOBS RAMP_MS MEASURED_MS CHECKED_REQUESTS SEED
 *   out: BYTES WALL_NS CPU_NS DIGEST
 *
 * Job N runs on CPU N, and uses the volume or file PREFIX<N modulo FILES>.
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
	u64 bytes, wall_ns, cpu_ns;
};

static struct job jobs[NR_CPUS];
static struct reading first, last;
static u64 digest;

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
	job->digest = 0;
	job->err = 0;
	init_completion(&job->ended);
	job->file = filp_open(path, O_RDWR | O_LARGEFILE, 0);
	if (IS_ERR(job->file))
		return PTR_ERR(job->file);
	job->task = kthread_create_on_cpu(work, job, job->number, "load/%u");
	if (IS_ERR(job->task))
		return PTR_ERR(job->task);
	get_task_struct(job->task);
	return 0;
}

static struct reading read_meters(unsigned int count)
{
	struct reading now = { .wall_ns = ktime_get_ns() };

	now.cpu_ns = now.wall_ns * num_online_cpus() - native_idle_ns();
	while (count--)
		now.bytes += READ_ONCE(jobs[count].finished_bytes);
	return now;
}

static void sleep_ms(unsigned int ms)
{
	usleep_range(ms * USEC_PER_MSEC, ms * USEC_PER_MSEC + 10);
}

/* A failure leaves things behind, since the benchmark then ends. */
static int run(const char *text, const struct kernel_param *unused)
{
	unsigned int files, writes, count, ramp_ms, measured_ms, i;
	char prefix[96], path[112];
	static struct load load;
	int err = 0;

	if (sscanf(text, "%95s %u %u %u %u %u %u %u %u %u", prefix, &files, &writes, &load.bytes,
		   &load.depth, &count, &ramp_ms, &measured_ms, &load.checked_requests,
		   &load.seed) != 10 || !files || !load.depth || count > num_online_cpus() ||
	    !load.bytes || load.bytes > MOST_BYTES || load.bytes % PAGE_SIZE)
		return -EINVAL;
	load.writes = writes;
	load.stopping = false;
	for (i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "%s%u", prefix, i % files);
		err = prepare(&jobs[i], &load, path);
		if (err)
			return err;
	}

	sink_set_seed(load.checked_requests ? load.seed : 0);
	for (i = 0; i < count; i++)
		wake_up_process(jobs[i].task);
	if (!load.checked_requests) {
		sleep_ms(ramp_ms);
		first = read_meters(count);
		sleep_ms(measured_ms);
		last = read_meters(count);
		WRITE_ONCE(load.stopping, true);
	}
	digest = 0;
	for (i = 0; i < count; i++) {
		wait_for_completion(&jobs[i].ended);
		put_task_struct(jobs[i].task);
		fput(jobs[i].file);
		digest += jobs[i].digest;
		err = err ?: jobs[i].err;
	}
	digest += sink_set_seed(0);
	return err;
}

static int show(char *text, const struct kernel_param *unused)
{
	return sysfs_emit(text, "%llu %llu %lld %llu\n", last.bytes - first.bytes,
			  last.wall_ns - first.wall_ns, last.cpu_ns - first.cpu_ns, digest);
}

static const struct kernel_param_ops operations = { .set = run, .get = show };
module_param_cb(load, &operations, NULL, 0600);
