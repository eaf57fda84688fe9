// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /sys/class/misc/gpucrypt/. A table's rows may gain fields; device= stays last. */
#include <linux/capability.h>
#include <linux/device.h>

#include "costs.h"
#include "erasure.h"
#include "params.h"
#include "standby.h"
#include "status.h"
#include "workers.h"

static ssize_t protocol_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%u\n", GPUCRYPT_PROTOCOL);
}

/* Under RCU. It may return NULL. */
static struct gpucrypt_attachment *peek_ours(unsigned int index)
{
	struct gpucrypt_attachment *attachment = gpucrypt_workers_peek(index);

	return attachment && !gpucrypt_attachment_is_third_party(attachment) ? attachment : NULL;
}

static ssize_t serving_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned int i, count = 0;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = peek_ours(i);

		if (attachment && gpucrypt_attachment_state(attachment) == GPUCRYPT_STATE_SERVING)
			count++;
	}
	rcu_read_unlock();
	return sysfs_emit(text, "%u\n", count);
}

static ssize_t standby_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%u\n", gpucrypt_standby_count());
}

/* A row has 97 bytes of fixed text, and its numbers and state have under 80 at their longest. */
#define LONGEST_WORKER_ROW	(175 + sizeof_field(struct gpucrypt_attachment, engine) + \
				 sizeof_field(struct gpucrypt_attachment, device))
static_assert(GPUCRYPT_MAX_WORKERS * LONGEST_WORKER_ROW < PAGE_SIZE);

static int emit_worker(char *text, int at, const struct gpucrypt_attachment *attachment)
{
	static const char *const states[] = { "probing", "serving", "ended" };
	const struct gpucrypt_geometry *geometry = &attachment->arena.geometry;
	u64 finished = 0;
	unsigned int i;

	for (i = 0; i < geometry->ring_count; i++)
		finished += READ_ONCE(attachment->queues[i].finished);
	return sysfs_emit_at(text, at,
			     "id=%llu state=%s pid=%d engine=%s numa_node=%d rings=%u ring_depth=%u key_slots=%u requests=%llu offer=%llx device=%s\n",
			     attachment->id, states[gpucrypt_attachment_state(attachment)],
			     attachment->pid, attachment->engine, attachment->numa_node,
			     geometry->ring_count, geometry->ring_depth, geometry->key_slots,
			     finished, attachment->algorithms, attachment->device);
}

static ssize_t workers_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned int i;
	int at = 0;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = peek_ours(i);

		if (attachment)
			at += emit_worker(text, at, attachment);
	}
	rcu_read_unlock();
	return at;
}

/* A sysfs file has one page, so this has the rows that fit. costs_by_op/ has them all. */
static ssize_t costs_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned int op;
	int at = 0;

	for (op = 0; op < GPUCRYPT_OP_COUNT; op++)
		at = gpucrypt_costs_emit(text, at, op);
	return at;
}

static ssize_t last_end_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%s\n", gpucrypt_end_name(gpucrypt_workers_last_end()));
}

static ssize_t erasure_unconfirmed_show(struct device *device, struct device_attribute *file,
					char *text)
{
	return sysfs_emit(text, "%u\n", gpucrypt_erasure_unconfirmed());
}

static ssize_t quarantine_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%d\n", gpucrypt_workers_quarantined());
}

static ssize_t quarantine_store(struct device *device, struct device_attribute *file,
				const char *text, size_t length)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	text = skip_spaces(text);
	if (*text != '0' || *skip_spaces(text + 1))
		return -EINVAL;
	gpucrypt_workers_lift_quarantine();
	return length;
}

static ssize_t hold_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%d\n", READ_ONCE(gpucrypt_params.hold));
}

static ssize_t hold_store(struct device *device, struct device_attribute *file, const char *text,
			  size_t length)
{
	bool hold;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (kstrtobool(skip_spaces(text), &hold))
		return -EINVAL;
	WRITE_ONCE(gpucrypt_params.hold, hold);
	return length;
}

static ssize_t since_timeout_show(struct device *device, struct device_attribute *file, char *text)
{
	time64_t when = gpucrypt_workers_last_timeout();

	return when < 0 ? sysfs_emit(text, "never\n") :
			  sysfs_emit(text, "%lld\n", ktime_get_boottime_seconds() - when);
}

static DEVICE_ATTR_RW(hold);
static DEVICE_ATTR_RO(since_timeout);
static DEVICE_ATTR_RO(protocol);
static DEVICE_ATTR_RO(serving);
static DEVICE_ATTR_RO(standby);
static DEVICE_ATTR_RO(workers);
static DEVICE_ATTR_RO(costs);
static DEVICE_ATTR_RO(last_end);
static DEVICE_ATTR_RO(erasure_unconfirmed);
static DEVICE_ATTR_RW(quarantine);

static struct attribute *attributes[] = {
	&dev_attr_protocol.attr,
	&dev_attr_serving.attr,
	&dev_attr_standby.attr,
	&dev_attr_workers.attr,
	&dev_attr_costs.attr,
	&dev_attr_last_end.attr,
	&dev_attr_erasure_unconfirmed.attr,
	&dev_attr_quarantine.attr,
	&dev_attr_hold.attr,
	&dev_attr_since_timeout.attr,
	NULL
};

const struct attribute_group gpucrypt_status_group = { .attrs = attributes };
