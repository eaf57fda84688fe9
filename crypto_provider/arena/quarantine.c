// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Keeps out a GPU, or a named service, that has given a wrong result. User space saves the
 * list of GPUs when it hears of a change, and brings it back after the module is loaded again.
 */
#include <linux/device.h>
#include <linux/sysfs.h>

#include "arena/arena.h"

struct record {
	char uuid[GPUCRYPT_UUID_BYTES];
	enum gpucrypt_check check;
	dev_t volume;
	u8 op;
};

static DEFINE_SPINLOCK(quarantine_lock);
static struct record records[GPUCRYPT_MAX_WORKERS];
static unsigned int count;
static bool lifted;
static struct device *announcer;

static void announce(struct work_struct *work)
{
	struct device *device = READ_ONCE(announcer);

	if (device)
		kobject_uevent(&device->kobj, KOBJ_CHANGE);
}

static DECLARE_WORK(announce_work, announce);

/* Sets the device whose uevent tells of a change. Pass NULL before it goes. */
void gpucrypt_quarantine_announce_on(struct device *device)
{
	WRITE_ONCE(announcer, device);
	flush_work(&announce_work);
}

static struct record *find(const char *uuid)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		if (!strcmp(records[i].uuid, uuid))
			return &records[i];
	return NULL;
}

/* Returns whether it is news. The first finding stands, unless a later one is graver. */
static bool add(const char *uuid, enum gpucrypt_check check, enum gpucrypt_op op, dev_t volume)
{
	struct record *record = find(uuid);

	if (record && gpucrypt_check_is_late(record->check) >= gpucrypt_check_is_late(check))
		return false;
	if (!record && count == ARRAY_SIZE(records))
		return true;
	record = record ?: &records[count++];
	strscpy(record->uuid, uuid, sizeof(record->uuid));
	record->check = check;
	record->volume = volume;
	record->op = op;
	queue_work(gpucrypt_chore_wq, &announce_work);
	return true;
}

/* A full list could not take another GPU, so it bars them all. */
bool gpucrypt_quarantine_bars(const struct gpucrypt_attachment *attachment)
{
	bool barred;

	if (attachment->service)
		return READ_ONCE(attachment->service->quarantined);
	spin_lock_bh(&quarantine_lock);
	barred = count == ARRAY_SIZE(records) || find(attachment->uuid);
	spin_unlock_bh(&quarantine_lock);
	return barred;
}

static const char *consequence(enum gpucrypt_check check)
{
	return gpucrypt_check_is_late(check) ? "earlier wrong results may have reached their callers" :
					       "nothing wrong has reached a caller";
}

static void blame_service(struct gpucrypt_named_service *service, enum gpucrypt_check check)
{
	this_cpu_inc(service->stats->values[GPUCRYPT_STAT_MISMATCHES]);
	if (!READ_ONCE(service->quarantined))
		pr_crit("WRONG RESULT from the worker of %s: check %s failed; none can attach until 0 is written to /sys/class/misc/gpucrypt/quarantine\n",
			service->id.name, gpucrypt_check_name(check));
	WRITE_ONCE(service->quarantined, true);
}

static void blame_gpu(const struct gpucrypt_attachment *attachment, enum gpucrypt_check check,
		      enum gpucrypt_op op, dev_t volume)
{
	char where[32] = "no known volume";
	bool news;

	if (volume)
		snprintf(where, sizeof(where), "volume %u:%u", MAJOR(volume), MINOR(volume));
	gpucrypt_stat_inc(GPUCRYPT_STAT_MISMATCHES);
	spin_lock_bh(&quarantine_lock);
	news = add(attachment->uuid, check, op, volume);
	spin_unlock_bh(&quarantine_lock);
	if (news)
		pr_crit("WRONG RESULT from %s (%s), for %s: check %s failed; %s. The GPU is in quarantine: run 'gpucrypt doctor'\n",
			attachment->uuid, attachment->device, where, gpucrypt_check_name(check),
			consequence(check));
}

/*
 * For a wrong result; GPUCRYPT_OP_COUNT and zero say that its operation and volume are not known.
 * This ends the attachment, and any other with the same GPU or service. From any context but a
 * hard interrupt.
 */
void gpucrypt_quarantine_blame(struct gpucrypt_attachment *attachment, enum gpucrypt_check check,
			       enum gpucrypt_op op, dev_t volume)
{
	/* The request's caller holds the service, which the attachment may have let go. */
	if (attachment->service)
		blame_service(attachment->service, check);
	else
		blame_gpu(attachment, check, op, volume);
	if (!attachment->service && !READ_ONCE(attachment->proven))
		gpucrypt_attachment_end(attachment, GPUCRYPT_END_PROBE_FAILED);
	gpucrypt_workers_end_barred();
}

/* As GPUCRYPT_IOC_QUARANTINE. */
int gpucrypt_quarantine_set(const struct gpucrypt_finding *finding)
{
	struct record *record;

	if (!finding->uuid[0] || !gpucrypt_uuid_valid(finding->uuid) ||
	    finding->check > GPUCRYPT_CHECK_COUNT)
		return -EINVAL;
	spin_lock_bh(&quarantine_lock);
	record = find(finding->uuid);
	if (finding->check)
		add(finding->uuid, finding->check, GPUCRYPT_OP_COUNT, 0);
	else if (record)
		*record = records[--count];
	spin_unlock_bh(&quarantine_lock);
	gpucrypt_workers_end_barred();
	return 0;
}

void gpucrypt_quarantine_lift(void)
{
	spin_lock_bh(&quarantine_lock);
	WRITE_ONCE(lifted, true);
	count = 0;
	queue_work(gpucrypt_chore_wq, &announce_work);
	spin_unlock_bh(&quarantine_lock);
}

/* If so, the lists that were saved before this module was loaded no longer count. */
bool gpucrypt_quarantine_was_lifted(void)
{
	return READ_ONCE(lifted);
}

bool gpucrypt_quarantine_any(void)
{
	return READ_ONCE(count);
}

/* Fills a sysfs page, and returns its length. */
int gpucrypt_quarantine_show(char *text)
{
	const struct record *record;
	int at = 0;

	spin_lock_bh(&quarantine_lock);
	for (record = records; record < records + count; record++)
		at += sysfs_emit_at(text, at, "uuid=%s check=%s op=%s volume=%u:%u\n", record->uuid,
				    gpucrypt_check_name(record->check), gpucrypt_op_name(record->op),
				    MAJOR(record->volume), MINOR(record->volume));
	spin_unlock_bh(&quarantine_lock);
	return at;
}
