// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What other modules call, as include/gpucrypt_service.h describes it, and the jobs behind it. */
#include <linux/export.h>
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "include/gpucrypt_service.h"
#include "queue/queue.h"

struct gpucrypt_handle {
	const struct gpucrypt_service_type *type;
	struct gpucrypt_named_service *entry;
	struct gpucrypt_client client;
	u32 copies_ns;		/* for a page */
	u32 compute_ns;		/* likewise, or zero before the first call */
	atomic_t in_flight ____cacheline_aligned;	/* calls whose callback has not returned */
};

/* Who may touch a call's input and output. */
enum access {
	ACCESS_LENT,
	ACCESS_IN_USE,		/* by us, with preemption off, and so not for long */
	ACCESS_DELIVERED,
	ACCESS_WITHDRAWN,
};

struct call_state {
	struct gpucrypt_job job;
	atomic_t access;
};

static_assert(sizeof(struct call_state) <= sizeof_field(struct gpucrypt_call, internal));
static_assert(GPUCRYPT_PARAMETER_BYTES == GPUCRYPT_IV_BYTES);
static_assert(GPUCRYPT_MAX_TASK_BYTES == GPUCRYPT_MAX_REQUEST);

static struct call_state *state_of(struct gpucrypt_call *call)
{
	return (struct call_state *)call->internal;
}

static struct gpucrypt_call *call_of(const struct gpucrypt_job *job)
{
	return container_of((void *)job, struct gpucrypt_call, internal);
}

static struct gpucrypt_handle *handle_of(const struct gpucrypt_job *job)
{
	return container_of(job->client, struct gpucrypt_handle, client);
}

/* Returns false if the call has been withdrawn. Otherwise follow it with end_access(). */
static bool begin_access(struct gpucrypt_call *call)
{
	preempt_disable();
	if (atomic_cmpxchg(&state_of(call)->access, ACCESS_LENT, ACCESS_IN_USE) == ACCESS_LENT)
		return true;
	preempt_enable();
	return false;
}

static void end_access(struct gpucrypt_call *call, enum access next)
{
	/* Our reads and writes before the owner's. Pairs with gpucrypt_service_withdraw(). */
	atomic_set_release(&state_of(call)->access, next);
	preempt_enable();
}

bool gpucrypt_service_withdraw(struct gpucrypt_call *call)
{
	atomic_t *access = &state_of(call)->access;
	int seen;

	/* An interrupt could wait for ever for the access that it has interrupted. */
	WARN_ON_ONCE(!in_task());
	do
		seen = atomic_cond_read_acquire(access, VAL != ACCESS_IN_USE);
	while (seen == ACCESS_LENT && atomic_cmpxchg(access, seen, ACCESS_WITHDRAWN) != seen);
	return seen != ACCESS_DELIVERED;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_withdraw);

static const u8 *input(struct gpucrypt_job *job, u8 *scratch)
{
	struct gpucrypt_call *call = call_of(job);

	if (!begin_access(call)) {
		memset(scratch, 0, job->input_length);
		return scratch;
	}
	sg_copy_to_buffer(job->src, sg_nents_for_len(job->src, job->input_length), scratch,
			  job->input_length);
	end_access(call, ACCESS_LENT);
	return scratch;
}

static void copy_out(struct gpucrypt_job *job, const u8 *result)
{
	struct gpucrypt_call *call = call_of(job);
	unsigned int length = call->task.output_bytes;

	if (!begin_access(call)) {
		job->err = -ECANCELED;
		return;
	}
	sg_copy_from_buffer(job->dst, sg_nents_for_len(job->dst, length),
			    result + gpucrypt_job_result_offset(job), length);
	end_access(call, ACCESS_DELIVERED);
}

static void run_on_cpu(struct gpucrypt_job *job, struct scatterlist *src, struct scatterlist *dst,
		       gpucrypt_step_t next)
{
	struct gpucrypt_call *call = call_of(job);
	struct gpucrypt_task task = call->task;

	task.input = src;
	task.output = dst;
	if (src != job->src) {
		handle_of(job)->type->compute(&task);
	} else if (begin_access(call)) {
		handle_of(job)->type->compute(&task);
		end_access(call, ACCESS_DELIVERED);
	}
	next(job);
}

/* The handle may be gone when this returns. */
static void end_job(struct gpucrypt_handle *handle)
{
	if (atomic_dec_and_test(&handle->in_flight))
		wake_up_var(&handle->in_flight);
}

static void complete_call(struct gpucrypt_job *job)
{
	struct gpucrypt_handle *handle = handle_of(job);
	struct gpucrypt_call *call = call_of(job);

	call->done(call);
	end_job(handle);
}

static const struct gpucrypt_service call_service = {
	.input = input,
	.copy_out = copy_out,
	.run_on_cpu = run_on_cpu,
	.complete = complete_call,
};

/* Follow it with end_job() unless the job is offloaded. */
static struct gpucrypt_job *make_job(struct gpucrypt_handle *handle, struct gpucrypt_call *call,
				     unsigned int length)
{
	struct gpucrypt_job *job = &state_of(call)->job;

	atomic_inc(&handle->in_flight);
	atomic_set(&state_of(call)->access, ACCESS_LENT);
	gpucrypt_job_init(job, &handle->client, handle->entry->op, length);
	job->src = call->task.input;
	job->dst = call->task.output;
	job->input_length = call->task.input_bytes;
	job->encrypts = false;
	job->callback_may_sleep = true;
	memcpy(job->transfer.iv, call->task.parameters, sizeof(job->transfer.iv));
	return job;
}

static void free_handle(struct gpucrypt_handle *handle)
{
	if (handle)
		gpucrypt_dispatch_remove(&handle->client);
	kfree(handle);
}

static struct gpucrypt_handle *make_handle(void)
{
	struct gpucrypt_handle *handle = kzalloc(sizeof(*handle), GFP_KERNEL);
	u8 *buffer = kzalloc(2 * GPUCRYPT_PAGE, GFP_KERNEL);

	if (handle && buffer && !gpucrypt_dispatch_add(&handle->client)) {
		handle->copies_ns = gpucrypt_dispatch_time_copies(buffer, GPUCRYPT_PAGE);
	} else {
		free_handle(handle);
		handle = NULL;
	}
	kfree(buffer);
	return handle;
}

struct gpucrypt_handle *gpucrypt_service_get(const struct gpucrypt_service_type *type)
{
	struct gpucrypt_handle *handle;
	struct gpucrypt_named_service *entry;

	if (!type->name || !type->compute)
		return ERR_PTR(-EINVAL);
	entry = gpucrypt_directory_get(type->name, type->version, GPUCRYPT_PARTY_CALLER);
	if (IS_ERR(entry))
		return ERR_CAST(entry);
	handle = make_handle();
	if (!handle) {
		gpucrypt_directory_put(entry, GPUCRYPT_PARTY_CALLER);
		return ERR_PTR(-ENOMEM);
	}
	handle->type = type;
	handle->entry = entry;
	handle->client.service = &call_service;
	handle->client.stats = entry->stats;
	handle->client.offload = GPUCRYPT_OFFLOAD_DEFAULT;
	return handle;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_get);

void gpucrypt_service_put(struct gpucrypt_handle *handle)
{
	/* The callbacks' work before our caller's. Pairs with end_job(). */
	wait_var_event(&handle->in_flight, !atomic_read_acquire(&handle->in_flight));
	gpucrypt_callbacks_release(&handle->client);
	gpucrypt_directory_put(handle->entry, GPUCRYPT_PARTY_CALLER);
	free_handle(handle);
}
EXPORT_SYMBOL_GPL(gpucrypt_service_put);

/* Returns the room that the task takes in a ring, or an error. */
static int measure(const struct gpucrypt_handle *handle, const struct gpucrypt_task *task)
{
	u64 length = gpucrypt_result_offset(task->input_bytes) + task->output_bytes;

	if (length > GPUCRYPT_MAX_TASK_BYTES)
		return -EMSGSIZE;
	if (!task->input_bytes || sg_nents_for_len(task->input, task->input_bytes) < 0 ||
	    !task->output_bytes || sg_nents_for_len(task->output, task->output_bytes) < 0)
		return -EINVAL;
	return !handle->type->accepts || handle->type->accepts(task) ? length : -EINVAL;
}

/* Only real calls show what a service costs the CPU, so some are timed. They may race. */
static void compute(struct gpucrypt_handle *handle, const struct gpucrypt_task *task, u32 length)
{
	u32 old = READ_ONCE(handle->compute_ns), ns;
	u64 start = ktime_get_ns();
	unsigned int size;

	handle->type->compute(task);
	if (old && hash_64(start, 4))
		return;
	ns = min_t(u64, div_u64((ktime_get_ns() - start) * GPUCRYPT_PAGE, length), U32_MAX / 16) + 1;
	/* An interruption only adds time, so a long one counts for less. */
	ns = old ? (3 * old + min(ns, 2 * old)) / 4 : ns;
	WRITE_ONCE(handle->compute_ns, ns);
	for (size = 0; size < GPUCRYPT_SIZES; size++) {
		u32 parts = GPUCRYPT_PAGE / gpucrypt_size_bytes(size);

		gpucrypt_dispatch_set_cost(handle->entry->op, size,
					   (struct gpucrypt_costs){ ns / parts, handle->copies_ns / parts });
	}
	gpucrypt_dispatch_apply_costs(&handle->client, handle->entry->op, false);
}

int gpucrypt_service_submit(struct gpucrypt_handle *handle, struct gpucrypt_call *call)
{
	int length = call->done ? measure(handle, &call->task) : -EINVAL;
	struct gpucrypt_client *client = &handle->client;
	enum gpucrypt_op op = handle->entry->op;
	enum gpucrypt_stat outcome;

	if (length < 0)
		return length;
	outcome = gpucrypt_dispatch_possible(client, op, length);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		outcome = gpucrypt_dispatch_wanted(client, op, false, length);
	if (outcome == GPUCRYPT_STAT_OFFLOADED) {
		outcome = gpucrypt_dispatch(make_job(handle, call, length));
		if (outcome == GPUCRYPT_STAT_OFFLOADED)
			return -EINPROGRESS;
		end_job(handle);
	}
	gpucrypt_client_count(client, outcome, length);
	compute(handle, &call->task, length);
	return 0;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_submit);

struct waiter {
	struct gpucrypt_call call;
	struct completion done;
};

static void wake(struct gpucrypt_call *call)
{
	complete(&container_of(call, struct waiter, call)->done);
}

int gpucrypt_service_call(struct gpucrypt_handle *handle, const struct gpucrypt_task *task)
{
	/* The caller may be writing to a disk, so this must not wait for one. */
	struct waiter *waiter = kmalloc(sizeof(*waiter), GFP_NOIO | __GFP_NOFAIL);
	int err;

	waiter->call.task = *task;
	waiter->call.done = wake;
	init_completion(&waiter->done);
	err = gpucrypt_service_submit(handle, &waiter->call);
	if (err == -EINPROGRESS) {
		wait_for_completion(&waiter->done);
		err = 0;
	}
	kfree(waiter);
	return err;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_call);

bool gpucrypt_service_is_forced(void)
{
	return READ_ONCE(gpucrypt_params.offload) == GPUCRYPT_OFFLOAD_ALWAYS;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_is_forced);
