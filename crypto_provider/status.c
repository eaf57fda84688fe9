// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /sys/class/misc/gpucrypt/. A table's rows may gain fields; device= stays last. */
#include <linux/capability.h>
#include <linux/device.h>

#include "erasure.h"
#include "status.h"
#include "workers.h"

static ssize_t protocol_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%u\n", GPUCRYPT_PROTOCOL);
}

static ssize_t serving_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned int i, count = 0;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = gpucrypt_workers_peek(i);

		if (attachment && gpucrypt_attachment_state(attachment) == GPUCRYPT_STATE_SERVING)
			count++;
	}
	rcu_read_unlock();
	return sysfs_emit(text, "%u\n", count);
}

static int emit_worker(char *text, int at, const struct gpucrypt_attachment *attachment)
{
	static const char *const states[] = { "probing", "serving", "ended" };
	const struct gpucrypt_geometry *geometry = &attachment->arena.geometry;
	u64 finished = 0;
	unsigned int i;

	for (i = 0; i < geometry->ring_count; i++)
		finished += READ_ONCE(attachment->queues[i].finished);
	return sysfs_emit_at(text, at,
			     "id=%llu state=%s pid=%d engine=%s numa_node=%d rings=%u ring_depth=%u key_slots=%u requests=%llu device=%s\n",
			     attachment->id, states[gpucrypt_attachment_state(attachment)],
			     attachment->pid, attachment->engine, attachment->numa_node,
			     geometry->ring_count, geometry->ring_depth, geometry->key_slots,
			     finished, attachment->device);
}

static ssize_t workers_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned int i;
	int at = 0;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = gpucrypt_workers_peek(i);

		if (attachment)
			at += emit_worker(text, at, attachment);
	}
	rcu_read_unlock();
	return at;
}

/* Under RCU. The flow of this kind that has seen most requests, if any has been measured. */
static const struct gpucrypt_flow *busiest_flow(enum gpucrypt_op op, unsigned int length)
{
	const struct gpucrypt_flow *best = NULL, *flow;
	unsigned int i, ring;

	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = gpucrypt_workers_peek(i);

		for (ring = 0; attachment && ring < attachment->arena.geometry.ring_count; ring++) {
			flow = gpucrypt_queue_flow(&attachment->queues[ring], op, length);
			if (READ_ONCE(flow->cipher.samples) &&
			    (!best ||
			     READ_ONCE(flow->cipher.requests) > READ_ONCE(best->cipher.requests)))
				best = flow;
		}
	}
	return best;
}

static ssize_t costs_show(struct device *device, struct device_attribute *file, char *text)
{
	const struct gpucrypt_flow *flow;
	unsigned int op, length;
	int at = 0;

	rcu_read_lock();
	for (op = 0; op < GPUCRYPT_OP_COUNT; op++) {
		for (length = GPUCRYPT_SECTOR; length <= GPUCRYPT_MAX_REQUEST; length *= 2) {
			flow = busiest_flow(op, length);
			if (!flow)
				continue;
			at += sysfs_emit_at(text, at, "op=%s bytes=%u cipher_ns=%llu copies_ns=%llu\n",
					    gpucrypt_op_name(op), length,
					    gpucrypt_cost_ns(&flow->cipher, length),
					    gpucrypt_cost_known(&flow->copies) ?
					    gpucrypt_cost_ns(&flow->copies, length) : 0);
		}
	}
	rcu_read_unlock();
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
	if (!sysfs_streq(text, "0"))
		return -EINVAL;
	gpucrypt_workers_lift_quarantine();
	return length;
}

static DEVICE_ATTR_RO(protocol);
static DEVICE_ATTR_RO(serving);
static DEVICE_ATTR_RO(workers);
static DEVICE_ATTR_RO(costs);
static DEVICE_ATTR_RO(last_end);
static DEVICE_ATTR_RO(erasure_unconfirmed);
static DEVICE_ATTR_RW(quarantine);

static struct attribute *attributes[] = {
	&dev_attr_protocol.attr,
	&dev_attr_serving.attr,
	&dev_attr_workers.attr,
	&dev_attr_costs.attr,
	&dev_attr_last_end.attr,
	&dev_attr_erasure_unconfirmed.attr,
	&dev_attr_quarantine.attr,
	NULL
};

const struct attribute_group gpucrypt_status_group = { .attrs = attributes };
