// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What other modules call, as include/gpucrypt_service.h describes it. */
#include <crypto/scatterwalk.h>
#include <linux/export.h>
#include <linux/slab.h>

#include "include/gpucrypt_service.h"
#include "offload/offload.h"
#include "service/service.h"

/* A worker has eight rings by default, and callers that sleep need some too. */
#define CALLS_AT_ONCE 6

struct gpucrypt_handle {
	const struct gpucrypt_service_type *type;
	struct gpucrypt_named_service *entry;
	struct workqueue_struct *queue;	/* whose work items wait for the worker */
};

/* Who may touch a call's input and output. */
enum access {
	ACCESS_LENT,
	ACCESS_IN_USE,		/* by us, with preemption off, and so not for long */
	ACCESS_DELIVERED,
	ACCESS_WITHDRAWN,
};

struct call_state {
	struct work_struct work;
	struct gpucrypt_handle *handle;
	struct gpucrypt_wait queued;
	atomic_t access;
};

static_assert(sizeof(struct call_state) <= sizeof_field(struct gpucrypt_call, internal));
static_assert(GPUCRYPT_PARAMETER_BYTES == GPUCRYPT_IV_BYTES);
static_assert(GPUCRYPT_MAX_TASK_BYTES == GPUCRYPT_MAX_REQUEST);

static struct call_state *state_of(struct gpucrypt_call *call)
{
	return (struct call_state *)call->internal;
}

/* Returns false if the call has been withdrawn. Otherwise follow it with end_access(). */
static bool begin_access(atomic_t *access)
{
	preempt_disable();
	if (atomic_cmpxchg(access, ACCESS_LENT, ACCESS_IN_USE) == ACCESS_LENT)
		return true;
	preempt_enable();
	return false;
}

static void end_access(atomic_t *access, enum access next)
{
	/* Our reads and writes before the owner's. Pairs with gpucrypt_service_withdraw(). */
	atomic_set_release(access, next);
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

/* The room that the task takes in a ring. */
static u64 room_for(const struct gpucrypt_task *task)
{
	return gpucrypt_result_offset(task->input_bytes) + task->output_bytes;
}

static int validate(const struct gpucrypt_handle *handle, const struct gpucrypt_task *task)
{
	if (room_for(task) > GPUCRYPT_MAX_TASK_BYTES)
		return -EMSGSIZE;
	if (!task->input_bytes || sg_nents_for_len(task->input, task->input_bytes) < 0 ||
	    !task->output_bytes || sg_nents_for_len(task->output, task->output_bytes) < 0)
		return -EINVAL;
	return !handle->type->accepts || handle->type->accepts(task) ? 0 : -EINVAL;
}

/* A call cannot be foreseen, so only offload=always sends it. */
static enum gpucrypt_stat choose(const struct gpucrypt_handle *handle)
{
	if (READ_ONCE(gpucrypt_params.offload) == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_DISABLED;
	if (!gpucrypt_workers_serve(handle->entry->op))
		return GPUCRYPT_CPU_NO_WORKER;
	return gpucrypt_service_is_forced() ? GPUCRYPT_STAT_OFFLOADED : GPUCRYPT_CPU_UNFORESEEN;
}

static enum gpucrypt_stat confirm(struct gpucrypt_handle *handle, struct gpucrypt_task task,
				  struct gpucrypt_buffer *buffer)
{
	unsigned int offset = gpucrypt_result_offset(task.input_bytes);
	struct scatterlist scratch[2];

	task.input = buffer->list;
	task.output = scatterwalk_ffwd(scratch, buffer->list, offset);
	handle->type->compute(&task);
	return gpucrypt_sample_judge(buffer, offset, task.output_bytes, handle->entry->op, 0);
}

/* A task that has been withdrawn counts as replayed. */
static enum gpucrypt_stat offload(struct gpucrypt_handle *handle, const struct gpucrypt_task *task,
				  atomic_t *access, struct gpucrypt_buffer *buffer)
{
	struct gpucrypt_job job = {
		.message = { buffer->input, buffer->result, task->input_bytes, task->output_bytes },
		.op = handle->entry->op,
		.buffer = buffer,
	};
	enum gpucrypt_stat outcome;

	if (!begin_access(access))
		return GPUCRYPT_STAT_REPLAYED;
	scatterwalk_map_and_copy(buffer->input, task->input, 0, task->input_bytes, 0);
	end_access(access, ACCESS_LENT);
	memcpy(job.message.iv, task->parameters, sizeof(job.message.iv));
	outcome = gpucrypt_wait_for_job(&job);
	if (!outcome && buffer->sampled_from)
		outcome = confirm(handle, *task, buffer);
	if (outcome)
		return outcome;
	if (!begin_access(access))
		return GPUCRYPT_STAT_REPLAYED;
	scatterwalk_map_and_copy(buffer->result, task->output, 0, task->output_bytes, 1);
	end_access(access, ACCESS_DELIVERED);
	return GPUCRYPT_STAT_OFFLOADED;
}

/* It sleeps for the worker, unless it is given a reason to use the CPU. */
static void run_task(struct gpucrypt_handle *handle, const struct gpucrypt_task *task,
		     atomic_t *access, enum gpucrypt_stat outcome)
{
	struct gpucrypt_buffer buffer;

	if (!outcome && !gpucrypt_buffer_get(&buffer, room_for(task))) {
		outcome = GPUCRYPT_CPU_NO_CHECK_BUFFER;
	} else if (!outcome) {
		outcome = offload(handle, task, access, &buffer);
		gpucrypt_buffer_put(&buffer);
	}
	gpucrypt_stats_count(handle->entry->stats, outcome, room_for(task));
	if (outcome && begin_access(access)) {
		handle->type->compute(task);
		end_access(access, ACCESS_DELIVERED);
	}
}

static void run_call(struct work_struct *work)
{
	struct call_state *state = container_of(work, struct call_state, work);
	struct gpucrypt_call *call = container_of((void *)state, struct gpucrypt_call, internal);

	/* The calls before it may have used up its time. */
	run_task(state->handle, &call->task, &state->access,
		 gpucrypt_wait_is_over(&state->queued) ? GPUCRYPT_CPU_RING_FULL : choose(state->handle));
	call->done(call);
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
	handle = kzalloc(sizeof(*handle), GFP_KERNEL);
	if (handle)
		handle->queue = alloc_workqueue("gpucrypt_call", WQ_MEM_RECLAIM | WQ_UNBOUND,
						CALLS_AT_ONCE);
	if (!handle || !handle->queue) {
		kfree(handle);
		gpucrypt_directory_put(entry, GPUCRYPT_PARTY_CALLER);
		return ERR_PTR(-ENOMEM);
	}
	handle->type = type;
	handle->entry = entry;
	return handle;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_get);

void gpucrypt_service_put(struct gpucrypt_handle *handle)
{
	destroy_workqueue(handle->queue);
	gpucrypt_directory_put(handle->entry, GPUCRYPT_PARTY_CALLER);
	kfree(handle);
}
EXPORT_SYMBOL_GPL(gpucrypt_service_put);

int gpucrypt_service_submit(struct gpucrypt_handle *handle, struct gpucrypt_call *call)
{
	int err = call->done ? validate(handle, &call->task) : -EINVAL;
	enum gpucrypt_stat outcome = choose(handle);
	struct call_state *state = state_of(call);

	if (err)
		return err;
	atomic_set(&state->access, ACCESS_LENT);
	if (outcome) {
		run_task(handle, &call->task, &state->access, outcome);
		return 0;
	}
	state->handle = handle;
	gpucrypt_wait_begin(&state->queued);
	INIT_WORK(&state->work, run_call);
	queue_work(handle->queue, &state->work);
	return -EINPROGRESS;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_submit);

int gpucrypt_service_call(struct gpucrypt_handle *handle, const struct gpucrypt_task *task)
{
	atomic_t access = ATOMIC_INIT(ACCESS_LENT);
	int err = validate(handle, task);

	if (!err)
		run_task(handle, task, &access, choose(handle));
	return err;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_call);

bool gpucrypt_service_is_forced(void)
{
	return READ_ONCE(gpucrypt_params.offload) == GPUCRYPT_OFFLOAD_ALWAYS;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_is_forced);
