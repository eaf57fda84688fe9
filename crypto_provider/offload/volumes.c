// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which volume each client serves, and which clients may be offloaded. A volume's setting is kept
 * for its device, and a client takes it on at its first request, before its key can leave.
 */
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/xarray.h>

#include "offload/offload.h"

#define BOUND XA_MARK_1

/* A client may be freed in any context, and is safe to use only under this table's lock. */
static DEFINE_XARRAY_FLAGS(clients, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
/* By device number: the last volume that was given a setting, and that setting, in one value. */
static DEFINE_XARRAY(settings);
/* For every setting. A key must not be let back to a worker while it is being erased there. */
static DEFINE_MUTEX(settings_lock);
static bool newly_barred;	/* a setting has changed, and keys may have to be withdrawn */
static u32 next_id;
static atomic_t always_count;

static u64 sequence_in(const void *entry)
{
	return xa_to_value(entry) / GPUCRYPT_OFFLOAD_COUNT;
}

static enum gpucrypt_offload setting_of(dev_t volume, u64 sequence)
{
	void *entry = xa_load(&settings, volume);

	return entry && sequence_in(entry) == sequence ? xa_to_value(entry) % GPUCRYPT_OFFLOAD_COUNT :
							 GPUCRYPT_OFFLOAD_UNSET;
}

/* Its counters are allocated now, since its first request may come in softirq. */
int gpucrypt_clients_add(struct gpucrypt_client *client, enum gpucrypt_algorithm algorithm)
{
	int err;

	client->offload = GPUCRYPT_OFFLOAD_UNSET;
	client->algorithm = algorithm;
	client->stats = alloc_percpu(struct gpucrypt_stats);
	if (!client->stats)
		return -ENOMEM;
	err = xa_alloc_cyclic_irq(&clients, &client->id, client, xa_limit_32b, &next_id, GFP_KERNEL);
	if (err >= 0)
		return 0;
	client->id = 0;
	return err;
}

static void set_offload(struct gpucrypt_client *client, enum gpucrypt_offload offload)
{
	lockdep_assert_held(&clients.xa_lock);
	atomic_add((offload == GPUCRYPT_OFFLOAD_ALWAYS) - (client->offload == GPUCRYPT_OFFLOAD_ALWAYS),
		   &always_count);
	WRITE_ONCE(client->offload, offload);
}

/* From any context, and also after gpucrypt_clients_add() has failed. */
void gpucrypt_clients_remove(struct gpucrypt_client *client)
{
	unsigned long flags;

	xa_lock_irqsave(&clients, flags);
	if (client->id)
		__xa_erase(&clients, client->id);
	set_offload(client, GPUCRYPT_OFFLOAD_NEVER);
	xa_unlock_irqrestore(&clients, flags);
	free_percpu(client->stats);
}

/* From any context. Under the lock, either this sees a new setting or its setter sees the client. */
void gpucrypt_clients_bind(struct gpucrypt_client *client, dev_t volume, u64 sequence)
{
	unsigned long flags;

	xa_lock_irqsave(&clients, flags);
	if (!client->sequence) {
		client->volume = volume;
		WRITE_ONCE(client->sequence, sequence);
		__xa_set_mark(&clients, client->id, BOUND);
		set_offload(client, setting_of(volume, sequence));
	}
	xa_unlock_irqrestore(&clients, flags);
}

bool gpucrypt_clients_any_always(void)
{
	return atomic_read(&always_count);
}

/*
 * A request reads the settings, and loads its key or takes a result, in one RCU section. So after
 * a grace period a barred key is used no more, and its hints say everywhere that it went.
 * One that is replaced or freed meanwhile is erased for that reason.
 */
static void withdraw_barred_keys(void)
{
	struct gpucrypt_client *client;
	unsigned long id, holders = 0;

	lockdep_assert_held(&settings_lock);
	if (!newly_barred)
		return;
	newly_barred = false;
	synchronize_rcu();
	xa_for_each(&clients, id, client) {
		xa_lock_irq(&clients);
		client = xa_load(&clients, id);
		if (client && gpucrypt_client_allowed(client) != GPUCRYPT_STAT_OFFLOADED)
			holders |= gpucrypt_erasure_request(&client->key);
		xa_unlock_irq(&clients);
		cond_resched();
	}
	gpucrypt_erasure_finish(holders, true);
}

/* Returns once no worker has the key of a client that may not be offloaded. */
void gpucrypt_clients_hold(bool hold)
{
	mutex_lock(&settings_lock);
	newly_barred |= hold && !gpucrypt_params.hold;
	WRITE_ONCE(gpucrypt_params.hold, hold);
	withdraw_barred_keys();
	mutex_unlock(&settings_lock);
}

static int offload_set(const char *text, const struct kernel_param *param)
{
	char copy[GPUCRYPT_MAX_PARAM_TEXT];
	int choice = 0;

	text = gpucrypt_params_trim(copy, text);
	while (text && choice <= GPUCRYPT_OFFLOAD_NEVER &&
	       strcasecmp(text, gpucrypt_offload_name(choice)))
		choice++;
	if (!text || choice > GPUCRYPT_OFFLOAD_NEVER)
		return -EINVAL;
	mutex_lock(&settings_lock);
	WRITE_ONCE(gpucrypt_params.offload, choice);
	newly_barred |= choice == GPUCRYPT_OFFLOAD_NEVER;
	withdraw_barred_keys();
	mutex_unlock(&settings_lock);
	return 0;
}

static int offload_get(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", gpucrypt_offload_name(READ_ONCE(gpucrypt_params.offload)));
}

static const struct kernel_param_ops offload_ops = { .set = offload_set, .get = offload_get };

module_param_cb(offload, &offload_ops, NULL, 0644);
MODULE_PARM_DESC(offload, "auto (when it pays; default), always or never");

static int store_setting(dev_t volume, const struct gpucrypt_setting *setting)
{
	void *entry = xa_load(&settings, volume);

	if (entry && sequence_in(entry) > setting->sequence)
		return -ESTALE;
	entry = xa_mk_value(setting->sequence * GPUCRYPT_OFFLOAD_COUNT + setting->offload);
	return xa_err(xa_store(&settings, volume, entry, GFP_KERNEL));
}

static void apply_setting(const struct gpucrypt_setting *setting)
{
	struct gpucrypt_client *client;
	unsigned long id;

	xa_lock_irq(&clients);
	xa_for_each_marked(&clients, id, client, BOUND) {
		if (client->sequence != setting->sequence || client->offload == setting->offload)
			continue;
		set_offload(client, setting->offload);
		newly_barred |= gpucrypt_client_allowed(client) != GPUCRYPT_STAT_OFFLOADED;
	}
	xa_unlock_irq(&clients);
}

/* As GPUCRYPT_IOC_SET. */
int gpucrypt_clients_set(const struct gpucrypt_setting *setting)
{
	dev_t volume = MKDEV(setting->major, setting->minor);
	int previous, err;

	if (!setting->sequence || setting->sequence >= LONG_MAX / GPUCRYPT_OFFLOAD_COUNT ||
	    MAJOR(volume) != setting->major || MINOR(volume) != setting->minor ||
	    setting->offload >= GPUCRYPT_OFFLOAD_COUNT || setting->reserved)
		return -EINVAL;
	mutex_lock(&settings_lock);
	previous = setting_of(volume, setting->sequence);
	err = store_setting(volume, setting);
	if (!err)
		apply_setting(setting);
	mutex_unlock(&settings_lock);
	return err ?: previous;
}

/* As GPUCRYPT_IOC_BYPASS. */
void gpucrypt_clients_bypass(u64 sequence)
{
	struct gpucrypt_client *client;
	unsigned long id;

	xa_lock_irq(&clients);
	xa_for_each_marked(&clients, id, client, BOUND)
		if (!sequence || client->sequence == sequence)
			WRITE_ONCE(client->bypassed, sequence != 0);
	xa_unlock_irq(&clients);
}

static void show_client(struct seq_file *file, const struct gpucrypt_client *client)
{
	int stat;

	seq_printf(file, "transform=%u volume=%u:%u algorithm=%s offload=%s", client->id,
		   MAJOR(client->volume), MINOR(client->volume),
		   gpucrypt_algorithm_name(client->algorithm), gpucrypt_offload_name(client->offload));
	for (stat = 0; stat <= GPUCRYPT_STAT_CPU_BYTES; stat++)
		seq_printf(file, " %s=%llu", gpucrypt_stat_name(stat),
			   gpucrypt_stats_sum(client->stats, stat));
	seq_printf(file, " fallback=%s\n", client->fallback_name);
}

/* A row for each client with a volume, one for each algorithm's others, and the settings. */
int gpucrypt_clients_show(struct seq_file *file, void *nothing)
{
	struct { unsigned int all, unused, unrecognised; } unnamed[GPUCRYPT_ALGORITHM_COUNT] = {};
	struct gpucrypt_client *client;
	unsigned long i;
	void *entry;

	xa_for_each(&clients, i, entry) {
		xa_lock_irq(&clients);
		client = xa_load(&clients, i);
		if (client && client->sequence) {
			show_client(file, client);
		} else if (client) {
			unnamed[client->algorithm].all++;
			if (READ_ONCE(client->unrecognised))
				unnamed[client->algorithm].unrecognised++;
			else if (!READ_ONCE(client->has_other_callers))
				unnamed[client->algorithm].unused++;
		}
		xa_unlock_irq(&clients);
		cond_resched();
	}
	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT; i++)
		if (unnamed[i].all)
			seq_printf(file, "unnamed=%u algorithm=%s unused=%u unrecognised=%u\n",
				   unnamed[i].all, gpucrypt_algorithm_name(i), unnamed[i].unused,
				   unnamed[i].unrecognised);
	xa_for_each(&settings, i, entry)
		seq_printf(file, "setting=%s diskseq=%llu\n",
			   gpucrypt_offload_name(xa_to_value(entry) % GPUCRYPT_OFFLOAD_COUNT),
			   sequence_in(entry));
	return 0;
}

void gpucrypt_clients_exit(void)
{
	xa_destroy(&settings);
}
