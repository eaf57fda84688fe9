// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the core calls for a named service's job, and how its owner takes the data back. */
#include <linux/export.h>
#include <linux/wait_bit.h>

#include "jobs.h"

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

static void copy_in(struct gpucrypt_job *job, u8 *data)
{
	struct gpucrypt_call *call = call_of(job);

	if (!begin_access(call)) {
		memset(data, 0, job->input_length);
		return;
	}
	sg_copy_to_buffer(job->src, sg_nents_for_len(job->src, job->input_length), data,
			  job->input_length);
	end_access(call, ACCESS_LENT);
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

static bool agree(const struct gpucrypt_job *job, const u8 *one, const u8 *other)
{
	unsigned int offset = gpucrypt_job_result_offset(job);

	return !memcmp(one + offset, other + offset, job->transfer.length - offset);
}

/* The handle may be gone when this returns. */
void gpucrypt_call_end_job(struct gpucrypt_handle *handle)
{
	if (atomic_dec_and_test(&handle->in_flight))
		wake_up_var(&handle->in_flight);
}

static void complete_call(struct gpucrypt_job *job)
{
	struct gpucrypt_handle *handle = handle_of(job);
	struct gpucrypt_call *call = call_of(job);

	call->done(call);
	gpucrypt_call_end_job(handle);
}

/* It has no examples, since a worker may come before any CPU function. See must_prove(). */
const struct gpucrypt_service gpucrypt_call_service = {
	.copy_in = copy_in,
	.copy_out = copy_out,
	.run_on_cpu = run_on_cpu,
	.agree = agree,
	.complete = complete_call,
};

/* Follow it with gpucrypt_call_end_job() unless the job is offloaded. */
struct gpucrypt_job *gpucrypt_call_make_job(struct gpucrypt_handle *handle,
					    struct gpucrypt_call *call, unsigned int length)
{
	struct gpucrypt_job *job = &state_of(call)->job;

	atomic_inc(&handle->in_flight);
	atomic_set(&state_of(call)->access, ACCESS_LENT);
	gpucrypt_job_init(job, &handle->client, handle->entry->op, length);
	job->src = call->task.input;
	job->dst = call->task.output;
	job->input_length = call->task.input_bytes;
	job->writes = false;
	job->callback_may_sleep = true;
	memcpy(job->parameters, call->task.parameters, sizeof(job->parameters));
	return job;
}
