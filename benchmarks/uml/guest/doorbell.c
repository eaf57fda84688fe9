// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Passes the module's wake-ups to the worker's socket. An agent in user space would
 * do that far more slowly here than a real kernel wakes a real worker.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "host.h"

static int host_socket;
static wait_queue_entry_t listener;

static int ring(wait_queue_entry_t *entry, unsigned int mode, int flags, void *key)
{
	syscall(HOST_WRITE, host_socket, "\n", 1L);
	return 0;
}

static void listen(struct file *file, wait_queue_head_t *readers, poll_table *table)
{
	init_waitqueue_func_entry(&listener, ring);
	add_wait_queue(readers, &listener);
}

/* The text is the writer's descriptor of /dev/gpucrypt, which stays open for good, and the socket. */
static int connect(const char *text, const struct kernel_param *unused)
{
	unsigned int descriptor;
	poll_table table;
	struct file *file;

	if (listener.func || sscanf(text, "%u %d", &descriptor, &host_socket) != 2)
		return -EINVAL;
	file = fget(descriptor);
	if (!file)
		return -EBADF;
	init_poll_funcptr(&table, listen);
	vfs_poll(file, &table);
	return 0;
}

static const struct kernel_param_ops operations = { .set = connect };
module_param_cb(doorbell, &operations, NULL, 0200);
