// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What other modules call. include/gpucrypt_service.h describes it. */
#include <linux/export.h>
#include <linux/ktime.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "../core/callbacks.h"
#include "../core/dispatch.h"
#include "../uapi/gpucrypt_parity.h"
#include "jobs.h"

static_assert(sizeof(struct gpucrypt_parity) == GPUCRYPT_PARAMETER_BYTES);

struct gpucrypt_handle *gpucrypt_service_get(const struct gpucrypt_service_type *type)
{
	struct gpucrypt_handle *handle;
	struct gpucrypt_entry *entry;

	if (!type->name || !type->compute)
		return ERR_PTR(-EINVAL);
	entry = gpucrypt_directory_get(type->name, type->version, GPUCRYPT_PARTY_CALLER);
	if (IS_ERR(entry))
		return ERR_CAST(entry);
	handle = kzalloc(sizeof(*handle), GFP_KERNEL);
	if (!handle) {
		gpucrypt_directory_put(entry, GPUCRYPT_PARTY_CALLER);
		return ERR_PTR(-ENOMEM);
	}
	handle->type = type;
	handle->entry = entry;
	handle->client.service = &gpucrypt_call_service;
	handle->client.stats = entry->stats;
	handle->client.offload = GPUCRYPT_OFFLOAD_DEFAULT;
	return handle;
}
EXPORT_SYMBOL_GPL(gpucrypt_service_get);

void gpucrypt_service_put(struct gpucrypt_handle *handle)
{
	/* The callbacks' work before our caller's. Pairs with gpucrypt_call_end_job(). */
	wait_var_event(&handle->in_flight, !atomic_read_acquire(&handle->in_flight));
	gpucrypt_callbacks_release(&handle->client);
	gpucrypt_directory_put(handle->entry, GPUCRYPT_PARTY_CALLER);
	kfree(handle);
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
	/* A worker that refuses a job is dropped, and parity's worker serves the ciphers too. */
	if (handle->entry->op == GPUCRYPT_OP_PARITY &&
	    !gpucrypt_parity_valid(*(const struct gpucrypt_parity *)task->parameters,
				   task->input_bytes, task->output_bytes))
		return -EINVAL;
	return !handle->type->accepts || handle->type->accepts(task) ? length : -EINVAL;
}

int gpucrypt_service_submit(struct gpucrypt_handle *handle, struct gpucrypt_call *call)
{
	int length = call->done ? measure(handle, &call->task) : -EINVAL;
	const struct gpucrypt_client *client = &handle->client;
	enum gpucrypt_op op = handle->entry->op;
	enum gpucrypt_stat outcome;
	bool timed = false;
	u64 start;

	if (length < 0)
		return length;
	outcome = gpucrypt_dispatch_possible(client, op, length);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		outcome = gpucrypt_dispatch_wanted(client, op, length);
	if (outcome == GPUCRYPT_STAT_OFFLOADED) {
		outcome = gpucrypt_dispatch(gpucrypt_call_make_job(handle, call, length), &timed);
		if (outcome == GPUCRYPT_STAT_OFFLOADED)
			return -EINPROGRESS;
		gpucrypt_call_end_job(handle);
	}
	gpucrypt_client_count(client, outcome, length);
	start = timed ? ktime_get_ns() : 0;
	handle->type->compute(&call->task);
	if (timed)
		gpucrypt_dispatch_timed(op, length, ktime_get_ns() - start);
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
