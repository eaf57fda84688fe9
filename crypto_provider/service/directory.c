// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of named services. Whichever of a caller and a worker comes first adds the row. */
#include <linux/seq_file.h>

#include "service/service.h"

static struct gpucrypt_named_service entries[GPUCRYPT_MAX_SERVICES];
static DEFINE_MUTEX(directory_lock);

static int open_entry(struct gpucrypt_named_service *entry, const char *name, u32 version)
{
	*entry = (struct gpucrypt_named_service){
		.id.version = version,
		.op = GPUCRYPT_OP_COUNT + (entry - entries),
		.stats = alloc_percpu(struct gpucrypt_stats),
	};
	strscpy(entry->id.name, name, sizeof(entry->id.name));
	return entry->stats ? 0 : -ENOMEM;
}

static void close_if_unused(struct gpucrypt_named_service *entry)
{
	lockdep_assert_held(&directory_lock);
	if (entry->holders[0] || entry->holders[1] || READ_ONCE(entry->quarantined))
		return;
	free_percpu(entry->stats);
	entry->stats = NULL;
}

static struct gpucrypt_named_service *find_or_open(const char *name, u32 version)
{
	struct gpucrypt_named_service *entry, *unused = NULL;
	int err;

	for (entry = entries; entry < entries + ARRAY_SIZE(entries); entry++) {
		if (!entry->stats)
			unused = unused ?: entry;
		else if (entry->id.version == version && !strcmp(entry->id.name, name))
			return entry;
	}
	err = unused ? open_entry(unused, name, version) : -EUSERS;
	return err ? ERR_PTR(err) : unused;
}

/* It reads no more of @name than a struct gpucrypt_service_id has. */
struct gpucrypt_named_service *gpucrypt_directory_get(const char *name, u32 version,
						      enum gpucrypt_party party)
{
	struct gpucrypt_named_service *entry;

	if (!gpucrypt_service_valid(name, version))
		return ERR_PTR(-EINVAL);
	mutex_lock(&directory_lock);
	entry = find_or_open(name, version);
	if (!IS_ERR(entry))
		entry->holders[party]++;
	mutex_unlock(&directory_lock);
	return entry;
}

void gpucrypt_directory_put(struct gpucrypt_named_service *entry, enum gpucrypt_party party)
{
	mutex_lock(&directory_lock);
	entry->holders[party]--;
	close_if_unused(entry);
	mutex_unlock(&directory_lock);
}

void gpucrypt_directory_lift_quarantine(void)
{
	unsigned int i;

	mutex_lock(&directory_lock);
	for (i = 0; i < ARRAY_SIZE(entries); i++) {
		WRITE_ONCE(entries[i].quarantined, false);
		close_if_unused(&entries[i]);
	}
	mutex_unlock(&directory_lock);
}

static void show_entry(struct seq_file *file, const struct gpucrypt_named_service *entry)
{
	int stat;

	seq_printf(file, "service=%s version=%u callers=%u workers=%u quarantine=%d", entry->id.name,
		   entry->id.version, entry->holders[GPUCRYPT_PARTY_CALLER],
		   entry->holders[GPUCRYPT_PARTY_WORKER], READ_ONCE(entry->quarantined));
	for (stat = 0; stat < GPUCRYPT_STAT_COUNT; stat++)
		if (stat <= GPUCRYPT_STAT_CPU_BYTES || stat == GPUCRYPT_STAT_VERIFIED ||
		    stat == GPUCRYPT_STAT_MISMATCHES || stat == GPUCRYPT_STAT_TIMEOUTS)
			seq_printf(file, " %s=%llu", gpucrypt_stat_name(stat),
				   gpucrypt_stats_sum(entry->stats, stat));
	seq_putc(file, '\n');
}

int gpucrypt_directory_show(struct seq_file *file, void *unused)
{
	unsigned int i;

	mutex_lock(&directory_lock);
	for (i = 0; i < ARRAY_SIZE(entries); i++)
		if (entries[i].stats)
			show_entry(file, &entries[i]);
	mutex_unlock(&directory_lock);
	return 0;
}

void gpucrypt_directory_exit(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(entries); i++)
		free_percpu(entries[i].stats);
}
