// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Sends examples of the ciphers through a worker, and compares with the CPU. The
 * kernel's own self-tests cannot do this: they ran before there was a worker. An
 * engine has one route for a lone job and another for a batch, so examples go
 * alone, and then each ring gets all of them at once.
 */
#include <linux/delay.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "queue/queue.h"
#include "skcipher/skcipher.h"

struct probe_case {
	struct gpucrypt_job *job;
	u8 *actual, *expected;
	struct scatterlist list;
	struct completion done;
};

struct probe {
	struct gpucrypt_job **unanswered;
	struct probe_case cases[];
};

static int init_case(struct probe_case *c, struct gpucrypt_job *job)
{
	c->job = job;
	c->actual = kmalloc(job->transfer.length, GFP_KERNEL);
	c->expected = kmalloc(job->transfer.length, GFP_KERNEL);
	init_completion(&c->done);
	job->probe = &c->done;
	job->src = &c->list;
	job->dst = &c->list;
	return c->actual && c->expected ? 0 : -ENOMEM;
}

/* Inputs are new each time, or a worker that repeats its answers would pass. */
static int set_question(struct probe_case *c)
{
	struct gpucrypt_job *job = c->job;
	unsigned int length = job->transfer.length;

	get_random_bytes(c->actual, length);
	memcpy(c->expected, c->actual, length);
	sg_init_one(&c->list, c->expected, length);
	gpucrypt_job_service(job)->run_on_cpu(job, &c->list, &c->list, gpucrypt_complete);
	wait_for_completion(&c->done);
	sg_init_one(&c->list, c->actual, length);
	return job->err;
}

/*
 * Has the worker do the jobs. Those that find the key table full, or a reset, go
 * again, until none has got through for too long.
 */
static int get_answers(struct gpucrypt_queue *queue, struct gpucrypt_job **jobs, unsigned int count)
{
	unsigned long answered_at = jiffies;

	while (count) {
		unsigned int left = 0, i;

		for (i = 0; i < count; i++)
			jobs[i]->err = 0;
		gpucrypt_queue_submit_batch(queue, jobs, count);
		for (i = 0; i < count; i++) {
			wait_for_completion(jobs[i]->probe);
			if (jobs[i]->err)
				jobs[left++] = jobs[i];
		}
		if (gpucrypt_attachment_ended(queue->attachment))
			return -ESHUTDOWN;
		if (left < count || gpucrypt_attachment_is_resetting(queue->attachment))
			answered_at = jiffies;
		if (left == count)
			usleep_range(50, 500);
		if (left == count && time_after(jiffies, answered_at + 2 * gpucrypt_timeout()))
			return -EAGAIN;
		count = left;
	}
	return 0;
}

static int run_cases(struct probe *probe, struct gpucrypt_queue *queue, unsigned int first,
		     unsigned int count)
{
	struct probe_case *cases = &probe->cases[first], *c;
	int err = 0;

	for (c = cases; c < cases + count && !err; c++) {
		probe->unanswered[c - cases] = c->job;
		err = set_question(c);
	}
	err = err ?: get_answers(queue, probe->unanswered, count);
	for (c = cases; c < cases + count && !err; c++)
		if (!gpucrypt_job_results_agree(c->job, c->actual, c->expected))
			err = -EBADMSG;
	return err;
}

static int run_examples(struct gpucrypt_attachment *attachment,
			const struct gpucrypt_examples *examples)
{
	unsigned int rings = attachment->arena.geometry.ring_count, count = examples->count, i;
	struct probe *probe = kvzalloc(struct_size(probe, cases, count), GFP_KERNEL);
	int err;

	if (!probe)
		return -ENOMEM;
	probe->unanswered = kcalloc(count, sizeof(*probe->unanswered), GFP_KERNEL);
	err = probe->unanswered ? 0 : -ENOMEM;
	for (i = 0; i < count && !err; i++)
		err = init_case(&probe->cases[i], examples->jobs[i]);
	for (i = 0; i < count && !err; i += GPUCRYPT_EXAMPLES_PER_CASE)
		err = run_cases(probe, &attachment->queues[i / GPUCRYPT_EXAMPLES_PER_CASE % rings], i, 1);
	for (i = 0; i < rings && !err; i++)
		err = run_cases(probe, &attachment->queues[i], 0, count);

	for (i = 0; i < count; i++) {
		kfree(probe->cases[i].actual);
		kfree(probe->cases[i].expected);
	}
	kfree(probe->unanswered);
	kvfree(probe);
	return err;
}

/* Returns -EBADMSG for a wrong answer. No other error says anything about the worker's results. */
int gpucrypt_probe(struct gpucrypt_attachment *attachment)
{
	unsigned int longest = attachment->arena.geometry.ring_depth * GPUCRYPT_PAGE;
	struct gpucrypt_examples *examples = gpucrypt_examples_make(attachment->algorithms, longest);
	int err;

	if (IS_ERR(examples))
		return PTR_ERR(examples);
	err = run_examples(attachment, examples);
	gpucrypt_examples_free(examples);
	return err;
}
