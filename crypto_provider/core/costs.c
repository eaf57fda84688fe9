// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /sys/class/misc/gpucrypt/costs_by_op/: what the policy has measured, in a file an operation. */
#include <linux/device.h>

#include "costs.h"
#include "workers.h"

#define LONGEST_ROW 128

static_assert(GPUCRYPT_SIZE_CLASSES * LONGEST_ROW < PAGE_SIZE);

static struct device_attribute files[GPUCRYPT_OP_COUNT];
static struct attribute *attributes[GPUCRYPT_OP_COUNT];
static const struct attribute_group group = { .name = "costs_by_op", .attrs = attributes };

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

/* Adds the operation's rows to a sysfs page, and never part of one. Returns the new length. */
int gpucrypt_costs_emit(char *text, int at, enum gpucrypt_op op)
{
	char row[LONGEST_ROW];
	unsigned int length;

	rcu_read_lock();
	for (length = GPUCRYPT_SECTOR; length <= GPUCRYPT_MAX_REQUEST; length *= 2) {
		const struct gpucrypt_flow *flow = busiest_flow(op, length);
		int size;

		if (!flow)
			continue;
		size = scnprintf(row, sizeof(row), "op=%s bytes=%u cipher_ns=%llu copies_ns=%llu\n",
				 gpucrypt_op_name(op), length,
				 gpucrypt_cost_ns(&flow->cipher, length),
				 gpucrypt_cost_known(&flow->copies) ?
				 gpucrypt_cost_ns(&flow->copies, length) : 0);
		if (at + size < PAGE_SIZE)
			at += sysfs_emit_at(text, at, "%s", row);
	}
	rcu_read_unlock();
	return at;
}

static ssize_t op_show(struct device *device, struct device_attribute *file, char *text)
{
	return gpucrypt_costs_emit(text, 0, file - files);
}

/* The module never sends GPUCRYPT_OP_COPY, so that has no file. */
const struct attribute_group *gpucrypt_costs_group(void)
{
	int op;

	for (op = GPUCRYPT_OP_COPY + 1; op < GPUCRYPT_OP_COUNT; op++) {
		sysfs_attr_init(&files[op].attr);
		files[op].attr.name = gpucrypt_op_name(op);
		files[op].attr.mode = 0444;
		files[op].show = op_show;
		attributes[op - 1] = &files[op].attr;
	}
	return &group;
}
