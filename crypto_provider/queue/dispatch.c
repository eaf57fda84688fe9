// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Chooses between a worker and the CPU, by asking the policies in shared/. */
#include <linux/ktime.h>

#include "queue/queue.h"

struct gpucrypt_kind gpucrypt_kinds[GPUCRYPT_ALL_OPS][GPUCRYPT_SIZE_CLASSES];
DEFINE_PER_CPU(struct gpucrypt_meters, gpucrypt_meters);
static struct gpucrypt_last_trial last_trial ____cacheline_aligned;

static void tell_trials(struct gpucrypt_trials *trials, enum gpucrypt_op op, unsigned int length,
			u32 bytes)
{
	struct gpucrypt_queue *queue;

	rcu_read_lock();
	queue = gpucrypt_workers_route(op);
	if (queue) {
		const struct gpucrypt_flow *flow = gpucrypt_queue_flow(queue, op, length);
		bool was_trying = trials->trying;

		if (gpucrypt_cost_known(&flow->cipher))
			trials->costs.cipher_ns = READ_ONCE(flow->cipher.ns_per_64k);
		if (gpucrypt_cost_known(&flow->copies))
			trials->costs.copies_ns = READ_ONCE(flow->copies.ns_per_64k);
		gpucrypt_trials_report(trials, &last_trial, bytes, ktime_get_ns(),
				       jiffies - READ_ONCE(queue->attachment->late_at) < HZ / 50);
		if (was_trying && !trials->trying)
			trace_gpucrypt_trial(op, length, trials->favourite == GPUCRYPT_PATH_WORKER);
	}
	rcu_read_unlock();
}

static void publish(struct gpucrypt_kind *kind)
{
	const struct gpucrypt_trials *trials = &kind->trials;
	u32 report_bytes = gpucrypt_trials_report_bytes(trials);

	if (kind->path == trials->path && kind->report_bytes == report_bytes &&
	    kind->gains == gpucrypt_trials_gain(trials))
		return;
	WRITE_ONCE(kind->path, trials->path);
	WRITE_ONCE(kind->report_bytes, report_bytes);
	WRITE_ONCE(kind->gains, gpucrypt_trials_gain(trials));
}

/* From any context. If another CPU is reporting, the next request does it instead. */
void gpucrypt_dispatch_report(enum gpucrypt_op op, unsigned int length, u32 *unreported)
{
	struct gpucrypt_kind *kind = &gpucrypt_kinds[op][gpucrypt_size_class(length)];
	unsigned int changes = READ_ONCE(gpucrypt_params.offload_changes);

	if (test_and_set_bit_lock(0, &kind->busy))
		return;
	if (kind->offload_changes != changes) {
		kind->offload_changes = changes;
		memset(&kind->trials, 0, sizeof(kind->trials));
	}
	tell_trials(&kind->trials, op, length, READ_ONCE(*unreported));
	WRITE_ONCE(*unreported, 0);
	publish(kind);
	clear_bit_unlock(0, &kind->busy);
}

static enum gpucrypt_stat ask_account(struct gpucrypt_queue *queue, struct gpucrypt_job *job,
				      bool *timed)
{
	static const enum gpucrypt_stat outcomes[] = {
		[GPUCRYPT_OFFLOAD] = GPUCRYPT_STAT_OFFLOADED,
		[GPUCRYPT_KEEP_UNMEASURED] = GPUCRYPT_CPU_UNMEASURED,
		[GPUCRYPT_KEEP_CHEAPER] = GPUCRYPT_CPU_CHEAPER,
		[GPUCRYPT_KEEP_SOONER] = GPUCRYPT_CPU_SOONER,
	};
	struct gpucrypt_flow *flow = gpucrypt_queue_flow(queue, job->op, job->transfer.length);
	enum gpucrypt_verdict verdict = gpucrypt_flow_decide(flow, job->transfer.length);

	job->transfer.flow = flow;
	*timed = verdict != GPUCRYPT_OFFLOAD && gpucrypt_cost_due(&flow->cipher);
	return outcomes[verdict];
}

static enum gpucrypt_stat try_offload(struct gpucrypt_job *job, bool *timed)
{
	struct gpucrypt_queue *queue = gpucrypt_workers_route(job->op);
	unsigned int length = job->transfer.length;
	const struct gpucrypt_kind *kind = &gpucrypt_kinds[job->op][gpucrypt_size_class(length)];
	bool automatic = gpucrypt_dispatch_is_auto(job->client);
	enum gpucrypt_stat verdict = GPUCRYPT_STAT_OFFLOADED;

	if (!queue)
		return GPUCRYPT_CPU_NO_WORKER;
	if (gpucrypt_pages_for(length) > queue->attachment->arena.geometry.ring_depth)
		return GPUCRYPT_CPU_TOO_LONG;
	if (in_hardirq() || irqs_disabled())
		return GPUCRYPT_CPU_IRQS_OFF;
	if (automatic && READ_ONCE(kind->path) != GPUCRYPT_PATH_WORKER) {
		verdict = ask_account(queue, job, timed);
	} else {
		job->gainful = automatic && READ_ONCE(kind->gains);
		queue = gpucrypt_queue_spread(queue);
	}
	if (automatic)
		trace_gpucrypt_verdict(job->client, job->op, length, verdict);
	if (verdict != GPUCRYPT_STAT_OFFLOADED)
		return verdict;
	if (job->callback_may_sleep && !READ_ONCE(job->client->callbacks) &&
	    !gpucrypt_callbacks_claim(job->client))
		return GPUCRYPT_CPU_NO_THREAD;
	return gpucrypt_queue_submit(queue, job);
}

/*
 * Once it is offloaded, the job may be gone. Otherwise, this sets @timed if the
 * policy wants to hear through gpucrypt_dispatch_timed() how long the CPU takes.
 */
enum gpucrypt_stat gpucrypt_dispatch(struct gpucrypt_job *job, bool *timed)
{
	enum gpucrypt_stat outcome;

	rcu_read_lock();
	outcome = try_offload(job, timed);
	rcu_read_unlock();
	return outcome;
}

void gpucrypt_dispatch_timed(enum gpucrypt_op op, unsigned int length, u64 ns)
{
	struct gpucrypt_queue *queue;

	rcu_read_lock();
	queue = gpucrypt_workers_route(op);
	if (queue)
		gpucrypt_flow_timed_cipher(gpucrypt_queue_flow(queue, op, length), length, ns);
	rcu_read_unlock();
}
