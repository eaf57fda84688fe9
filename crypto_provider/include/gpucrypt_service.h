/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Lets a module have work done on a GPU. See services.md in gpucrypt's manual.
 *
 * A service is a pure function of an input and 16 bytes of parameters. A worker
 * program computes it on a GPU, and the module supplies the same function for
 * the CPU. gpucrypt uses that unless `offload` is `always`, when there is no worker
 * or the worker fails, and to check the worker's results. So a call that has been
 * accepted always succeeds. It waits `timeout_ms` at most for its turn, and as long
 * again for the worker.
 */
#ifndef _GPUCRYPT_SERVICE_H
#define _GPUCRYPT_SERVICE_H

#include <linux/scatterlist.h>
#include <linux/workqueue.h>

#define GPUCRYPT_PARAMETER_BYTES	16
/* For a task's input, rounded up to a multiple of 512, and its output together. */
#define GPUCRYPT_MAX_TASK_BYTES		(256U * 1024U)

/**
 * struct gpucrypt_task - what to compute
 * @input: need not be mapped for DMA, and may be longer than @input_bytes
 * @output: likewise. It is written only once the whole input has been read, so it
 *	may overlap the input if the CPU function allows that.
 * @input_bytes: at least one
 * @output_bytes: at least one
 * @parameters: passed to the worker as they are
 */
struct gpucrypt_task {
	struct scatterlist *input;
	struct scatterlist *output;
	unsigned int input_bytes;
	unsigned int output_bytes;
	u8 parameters[GPUCRYPT_PARAMETER_BYTES] __aligned(8);
};

/**
 * struct gpucrypt_service_type - a service, and how the CPU does it
 * @name: 1 to 31 of the characters a-z, 0-9, _ and -
 * @version: from 1. Only a worker with the same name and version gets the tasks.
 * @accepts: optional. Whether the lengths and parameters are valid. It must
 *	refuse all that the worker would.
 * @compute: writes every byte of the output, for any bytes of input. It runs
 *	in the submitter's context or in a work item, and must not sleep. For a check it
 *	gets a copy of the task, whose lists have an entry for each page. That
 *	input starts a page, and that output starts at a multiple of 512 bytes.
 */
struct gpucrypt_service_type {
	const char *name;
	u32 version;
	bool (*accepts)(const struct gpucrypt_task *task);
	void (*compute)(const struct gpucrypt_task *task);
};

/**
 * struct gpucrypt_call - a task in flight
 * @task: it, its lists and their data must not change until @done is called
 * @done: runs in a work item and may sleep. It may free or resubmit the call.
 * @internal: gpucrypt's. It holds a work item, so a call cannot be on the stack.
 */
struct gpucrypt_call {
	struct gpucrypt_task task;
	void (*done)(struct gpucrypt_call *call);
	u64 internal[24 + sizeof(struct work_struct) / sizeof(u64)];
};

struct gpucrypt_handle;

/**
 * gpucrypt_service_get() - start to use a service, whether or not it has a worker yet
 * @type: must last until gpucrypt_service_put()
 *
 * Context: may sleep.
 * Return: a handle, or an ERR_PTR(): -EINVAL for a bad @type, -ENOMEM, or
 * -EUSERS if eight other services are in use.
 */
struct gpucrypt_handle *gpucrypt_service_get(const struct gpucrypt_service_type *type);

/**
 * gpucrypt_service_put() - wait until every callback has returned, and free the handle
 * @handle: to which nothing more may be submitted
 *
 * Context: may sleep, but not in one of the handle's callbacks.
 */
void gpucrypt_service_put(struct gpucrypt_handle *handle);

/**
 * gpucrypt_service_submit() - start a call
 * @handle: from gpucrypt_service_get()
 * @call: with its task and callback set. Calls may finish in any order.
 *
 * Context: any in which the CPU function can run. It neither sleeps nor allocates.
 * Return: -EINPROGRESS if the callback will follow, perhaps before this returns.
 * Otherwise there is no callback: 0 if the CPU has just done the task, -EMSGSIZE if
 * it is over GPUCRYPT_MAX_TASK_BYTES, and -EINVAL for any other bad length or parameter.
 */
int gpucrypt_service_submit(struct gpucrypt_handle *handle, struct gpucrypt_call *call);

/**
 * gpucrypt_service_call() - do a task, and sleep until it is done
 * @handle: from gpucrypt_service_get()
 * @task: may be on the stack
 *
 * Context: may sleep. A signal does not end the wait.
 * Return: 0, -EMSGSIZE or -EINVAL.
 */
int gpucrypt_service_call(struct gpucrypt_handle *handle, const struct gpucrypt_task *task);

/**
 * gpucrypt_service_withdraw() - take a call's data back, for a caller that cannot wait
 * @call: one that is in progress, and that its callback cannot free meanwhile
 *
 * gpucrypt will not touch the input or the output again. The callback still
 * follows, and until then the call and its lists are gpucrypt's.
 *
 * Context: a task, with preemption on or off. It waits for no worker or work item.
 * Return: true if the output is untouched, and false if it already holds the result.
 */
bool gpucrypt_service_withdraw(struct gpucrypt_call *call);

/**
 * gpucrypt_service_is_forced() - whether the administrator has set `offload` to `always`
 *
 * For a caller with tasks that it should submit only on such an explicit request.
 *
 * Context: any.
 * Return: the present setting, which can change at any time.
 */
bool gpucrypt_service_is_forced(void);

#endif /* _GPUCRYPT_SERVICE_H */
