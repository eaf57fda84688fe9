// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /sys/class/misc/gpucrypt/. A table's rows may gain fields; device= stays last. */
#include <linux/capability.h>
#include <linux/device.h>

#include "control/control.h"
#include "service/service.h"
#include "skcipher/skcipher.h"

#define LONGEST_ROW 80

static_assert(GPUCRYPT_OP_COUNT * GPUCRYPT_SIZES * LONGEST_ROW < PAGE_SIZE);

static struct device_attribute stat_files[GPUCRYPT_STAT_COUNT];
static struct device_attribute op_files[GPUCRYPT_OP_COUNT];

static ssize_t stat_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%llu\n", gpucrypt_stats_sum(&gpucrypt_stats, file - stat_files));
}

/* Adds the operation's rows to a sysfs page, once it has been measured. Returns the new length. */
static int emit_costs(char *text, int at, enum gpucrypt_op op)
{
	unsigned int size;

	for (size = 0; size < GPUCRYPT_SIZES; size++) {
		struct gpucrypt_costs costs = gpucrypt_costs_of(op, size);

		if (costs.cipher_ns)
			at += sysfs_emit_at(text, at, "op=%s bytes=%u cipher_ns=%u copies_ns=%u\n",
					    gpucrypt_op_name(op), gpucrypt_size_bytes(size),
					    costs.cipher_ns, costs.copies_ns);
	}
	return at;
}

static ssize_t op_show(struct device *device, struct device_attribute *file, char *text)
{
	return emit_costs(text, 0, file - op_files);
}

static ssize_t protocol_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%u\n", GPUCRYPT_PROTOCOL);
}

/* Under RCU. It may return NULL. */
static struct gpucrypt_attachment *peek_cipher_worker(unsigned int index)
{
	struct gpucrypt_attachment *attachment = gpucrypt_workers_peek(index);

	return attachment && !attachment->service ? attachment : NULL;
}

static ssize_t serving_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned int i, count = 0;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = peek_cipher_worker(i);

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
		finished += READ_ONCE(attachment->rings[i].finished);
	return sysfs_emit_at(text, at,
			     "id=%llu state=%s pid=%d engine=%s numa_node=%d rings=%u ring_depth=%u key_slots=%u requests=%llu offer=%llx resetting=%d device=%s\n",
			     attachment->id, states[gpucrypt_attachment_state(attachment)],
			     attachment->pid, attachment->engine, attachment->numa_node,
			     geometry->ring_count, geometry->ring_depth, geometry->key_slots,
			     finished, attachment->algorithms,
			     gpucrypt_attachment_is_resetting(attachment), attachment->device);
}

static ssize_t workers_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned int i;
	int at = 0;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = peek_cipher_worker(i);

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
		at = emit_costs(text, at, op);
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
	return sysfs_emit(text, "%d\n", gpucrypt_quarantine_any());
}

static ssize_t quarantine_store(struct device *device, struct device_attribute *file,
				const char *text, size_t length)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	text = skip_spaces(text);
	if (*text != '0' || *skip_spaces(text + 1))
		return -EINVAL;
	gpucrypt_quarantine_lift();
	gpucrypt_directory_lift_quarantine();
	return length;
}

static ssize_t faulty_gpus_show(struct device *device, struct device_attribute *file, char *text)
{
	return gpucrypt_quarantine_show(text);
}

static ssize_t quarantine_lifted_show(struct device *device, struct device_attribute *file,
				      char *text)
{
	return sysfs_emit(text, "%d\n", gpucrypt_quarantine_was_lifted());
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
	gpucrypt_clients_hold(hold);
	return length;
}

static ssize_t paused_show(struct device *device, struct device_attribute *file, char *text)
{
	return sysfs_emit(text, "%d\n", gpucrypt_workers_are_paused());
}

/* This is one pause, beside any that GPUCRYPT_IOC_PAUSE has begun. */
static ssize_t paused_store(struct device *device, struct device_attribute *file, const char *text,
			    size_t length)
{
	static atomic_t written;
	bool paused;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (kstrtobool(skip_spaces(text), &paused))
		return -EINVAL;
	gpucrypt_workers_pause(paused - atomic_xchg(&written, paused));
	return length;
}

static ssize_t since_timeout_show(struct device *device, struct device_attribute *file, char *text)
{
	time64_t when = gpucrypt_workers_last_timeout();

	return when < 0 ? sysfs_emit(text, "never\n") :
			  sysfs_emit(text, "%lld\n", ktime_get_boottime_seconds() - when);
}

static DEVICE_ATTR_RW(hold);
static DEVICE_ATTR_RW(paused);
static DEVICE_ATTR_RO(since_timeout);
static DEVICE_ATTR_RO(protocol);
static DEVICE_ATTR_RO(serving);
static DEVICE_ATTR_RO(standby);
static DEVICE_ATTR_RO(workers);
static DEVICE_ATTR_RO(costs);
static DEVICE_ATTR_RO(last_end);
static DEVICE_ATTR_RO(erasure_unconfirmed);
static DEVICE_ATTR_RW(quarantine);
static DEVICE_ATTR_RO(quarantine_lifted);
static DEVICE_ATTR_RO(faulty_gpus);

static struct attribute *attributes[] = {
	&dev_attr_protocol.attr,
	&dev_attr_serving.attr,
	&dev_attr_standby.attr,
	&dev_attr_workers.attr,
	&dev_attr_costs.attr,
	&dev_attr_last_end.attr,
	&dev_attr_erasure_unconfirmed.attr,
	&dev_attr_quarantine.attr,
	&dev_attr_quarantine_lifted.attr,
	&dev_attr_faulty_gpus.attr,
	&dev_attr_hold.attr,
	&dev_attr_paused.attr,
	&dev_attr_since_timeout.attr,
	NULL
};

static struct attribute *make_file(struct device_attribute *file, const char *name,
				   typeof(dev_attr_hold.show) show)
{
	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = 0444;
	file->show = show;
	return &file->attr;
}

const struct attribute_group **gpucrypt_sysfs_groups(void)
{
	static struct attribute *stats[GPUCRYPT_STAT_COUNT + 1], *ops[GPUCRYPT_OP_COUNT];
	static const struct attribute_group top = { .attrs = attributes };
	static const struct attribute_group by_stat = { .name = "stats", .attrs = stats };
	static const struct attribute_group by_op = { .name = "costs_by_op", .attrs = ops };
	static const struct attribute_group *groups[] = { &top, &by_stat, &by_op, NULL };
	int i;

	for (i = 0; i < GPUCRYPT_STAT_COUNT; i++)
		stats[i] = make_file(&stat_files[i], gpucrypt_stat_name(i), stat_show);
	/* The module never sends GPUCRYPT_OP_COPY, so that has no file. */
	for (i = GPUCRYPT_OP_COPY + 1; i < GPUCRYPT_OP_COUNT; i++)
		ops[i - 1] = make_file(&op_files[i], gpucrypt_op_name(i), op_show);
	return groups;
}
