// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Chooses between a worker and the CPU, with shared/policy.h. */
#include <linux/ktime.h>

#include "queue/queue.h"

/* The latest measurement of each. */
static struct gpucrypt_costs costs_by_op[GPUCRYPT_ALL_OPS][GPUCRYPT_SIZES];

void gpucrypt_dispatch_set_cost(enum gpucrypt_op op, unsigned int size, struct gpucrypt_costs costs)
{
	WRITE_ONCE(costs_by_op[op][size].cipher_ns, costs.cipher_ns);
	WRITE_ONCE(costs_by_op[op][size].copies_ns, costs.copies_ns);
}

struct gpucrypt_costs gpucrypt_dispatch_cost(enum gpucrypt_op op, unsigned int size)
{
	return (struct gpucrypt_costs){ READ_ONCE(costs_by_op[op][size].cipher_ns),
					READ_ONCE(costs_by_op[op][size].copies_ns) };
}

/* The best of a few timings of what the pump does to a request. @buffer has two pages. */
u32 gpucrypt_dispatch_time_copies(u8 *buffer, unsigned int length)
{
	const unsigned int repeats = 2 * GPUCRYPT_PAGE / length;
	u64 best = U32_MAX, start, sum = 0;
	u8 *other = buffer + GPUCRYPT_PAGE;
	unsigned int try, i;

	for (try = 0; try < 8; try++) {
		start = ktime_get_ns();
		for (i = 0; i < repeats; i++) {
			sum = gpucrypt_copy_and_sum(sum, 0, other, buffer, length);
			sum = gpucrypt_copy_and_sum(sum, 0, buffer, other, length);
			OPTIMIZER_HIDE_VAR(length);
			memcpy(other, buffer, length);
		}
		best = min(best, ktime_get_ns() - start);
	}
	barrier_data(&sum);
	return (u32)best / repeats + 1;
}

/* Call it once the operation's costs are set, and when they change. */
void gpucrypt_dispatch_apply_costs(struct gpucrypt_client *client, enum gpucrypt_op op,
				   bool encrypts)
{
	u32 least = U32_MAX;
	int size;

	for (size = GPUCRYPT_SIZES - 1; size >= 0; size--) {
		if (!gpucrypt_can_gain(gpucrypt_dispatch_cost(op, size), gpucrypt_size_bytes(size)))
			break;
		least = gpucrypt_size_bytes(size);
	}
	WRITE_ONCE(client->choices[encrypts].least_length, least);
}

/* For a zeroed client, which then stays on the CPU until its costs are applied. */
int gpucrypt_dispatch_add(struct gpucrypt_client *client)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(client->choices); i++) {
		client->choices[i].least_length = U32_MAX;
		client->choices[i].path = GPUCRYPT_CPU_UNMEASURED;
		client->unreported[i] = alloc_percpu(u32);
		if (!client->unreported[i])
			return -ENOMEM;
	}
	return 0;
}

/* From any context, and also after a failure of the above. */
void gpucrypt_dispatch_remove(struct gpucrypt_client *client)
{
	free_percpu(client->unreported[0]);
	free_percpu(client->unreported[1]);
}

static void publish(struct gpucrypt_choice *choice, const struct gpucrypt_policy *policy, u8 path)
{
	u32 report_bytes = gpucrypt_policy_report_bytes(policy);

	if (choice->path == path && choice->report_bytes == report_bytes &&
	    choice->gains == gpucrypt_policy_gains(policy))
		return;
	WRITE_ONCE(choice->path, path);
	WRITE_ONCE(choice->report_bytes, report_bytes);
	WRITE_ONCE(choice->gains, gpucrypt_policy_gains(policy));
}

/* Tells the policy of so many bytes of requests of one length, and returns its path. */
static enum gpucrypt_stat consult(struct gpucrypt_judge *judge, const struct gpucrypt_client *client,
				  enum gpucrypt_op op, unsigned int length, u32 bytes)
{
	unsigned int size = length >= GPUCRYPT_PAGE, unit = gpucrypt_size_bytes(size);
	struct gpucrypt_costs costs = gpucrypt_dispatch_cost(op, size);
	struct gpucrypt_queue *queue = gpucrypt_workers_route(op);
	struct gpucrypt_policy *policy = &judge->policy;
	struct gpucrypt_traffic traffic = { .bytes = bytes };
	u32 verdicts = policy->verdicts;

	/* Traffic that cannot take the policy's path says nothing of that path. */
	if (!queue)
		return GPUCRYPT_CPU_NO_WORKER;
	if (gpucrypt_attachment_is_crowded(queue->attachment))
		return GPUCRYPT_CPU_CROWDED;
	if (gpucrypt_attachment_is_resetting(queue->attachment))
		return GPUCRYPT_CPU_RESETTING;

	traffic.cipher_ns = div_u64((u64)costs.cipher_ns * bytes, unit);
	traffic.offload_ns = div_u64(gpucrypt_offload_ns(costs, unit) * bytes, unit);
	traffic.waited_ns = atomic64_xchg(&judge->waited_ns, 0);
	gpucrypt_policy_report(policy, &traffic, ktime_get_ns());
	if (policy->verdicts != verdicts)
		trace_gpucrypt_trial(client, op, length, policy->favours_worker);
	if (policy->wants_warm_up)
		gpucrypt_attachment_warm_up(queue->attachment);
	policy->wants_warm_up = false;
	if (gpucrypt_policy_offloads(policy))
		return GPUCRYPT_STAT_OFFLOADED;
	return policy->verdicts ? GPUCRYPT_CPU_SOONER : GPUCRYPT_CPU_UNMEASURED;
}

/*
 * Reports this CPU's traffic, and chooses the path of the next. From any context.
 * If another CPU is reporting, the next request does it instead.
 */
void gpucrypt_dispatch_report(struct gpucrypt_client *client, enum gpucrypt_op op, bool encrypts,
			      unsigned int length)
{
	unsigned int changes = READ_ONCE(gpucrypt_params.offload_changes);
	struct gpucrypt_judge *judge = &client->judges[encrypts];
	enum gpucrypt_stat path;

	if (test_and_set_bit_lock(0, &judge->busy))
		return;
	if (judge->offload_changes != changes) {
		judge->offload_changes = changes;
		memset(&judge->policy, 0, sizeof(judge->policy));
	}
	rcu_read_lock();
	path = consult(judge, client, op, length, this_cpu_xchg(*client->unreported[encrypts], 0));
	rcu_read_unlock();
	publish(&client->choices[encrypts], &judge->policy, path);
	clear_bit_unlock(0, &judge->busy);
}

static enum gpucrypt_stat try_offload(struct gpucrypt_job *job)
{
	struct gpucrypt_queue *queue = gpucrypt_workers_route(job->op);
	struct gpucrypt_client *client = job->client;

	if (!queue)
		return GPUCRYPT_CPU_NO_WORKER;
	if (!gpucrypt_ring_fits(&queue->producer.ring, job->transfer.length))
		return GPUCRYPT_CPU_TOO_LONG;
	if (in_hardirq() || irqs_disabled())
		return GPUCRYPT_CPU_IRQS_OFF;
	if (job->callback_may_sleep && !READ_ONCE(client->callbacks) &&
	    !gpucrypt_callbacks_claim(client))
		return GPUCRYPT_CPU_NO_THREAD;
	job->gainful = READ_ONCE(client->choices[job->encrypts].gains);
	return gpucrypt_queue_submit(queue, job);
}

/* Once it is offloaded, the job may be gone. */
enum gpucrypt_stat gpucrypt_dispatch(struct gpucrypt_job *job)
{
	enum gpucrypt_stat outcome;

	rcu_read_lock();
	outcome = try_offload(job);
	rcu_read_unlock();
	return outcome;
}
