// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which volume each client serves, and which clients may be offloaded. User space names
 * a volume's clients, which it finds with a watch, and then sets their `offload`.
 */
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/xarray.h>

#include "control/control.h"
#include "queue/queue.h"

#define NAMED XA_MARK_1

/* A client may be freed in any context, and is safe to use only under this table's lock. */
static DEFINE_XARRAY_FLAGS(clients, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
/* For every setting. A key must not be let back to a worker while it is being erased there. */
static DEFINE_MUTEX(settings_lock);
static bool newly_barred;	/* a setting has changed, and keys may have to be withdrawn */
static u32 next_id;
static atomic_t always_count;

int gpucrypt_clients_add(struct gpucrypt_client *client, const struct gpucrypt_service *service,
			 enum gpucrypt_algorithm algorithm)
{
	int err;

	client->service = service;
	client->stats = &gpucrypt_stats;
	client->offload = GPUCRYPT_OFFLOAD_UNSET;
	client->algorithm = algorithm;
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
	gpucrypt_volume_stats_retire(client->volume_stats);
}

bool gpucrypt_clients_any_always(void)
{
	return atomic_read(&always_count);
}

/* Copies where a barred client's key went, and not its bytes. */
static bool copy_barred_key(struct gpucrypt_key *key, u32 id)
{
	struct gpucrypt_client *client;
	bool barred;

	xa_lock_irq(&clients);
	client = xa_load(&clients, id);
	barred = client && gpucrypt_dispatch_allowed(client) != GPUCRYPT_STAT_OFFLOADED;
	if (barred)
		memcpy(key, &client->key, offsetof(struct gpucrypt_key, bytes));
	xa_unlock_irq(&clients);
	return barred;
}

/*
 * The pump reads the settings, and loads a key, under one spinlock. So after a grace
 * period a barred key is loaded no more, and its hints say everywhere that it went.
 * One that is replaced or freed meanwhile is erased for that reason.
 */
static void withdraw_barred_keys(void)
{
	unsigned long id, holders = 0;
	struct gpucrypt_key key;
	void *entry;

	lockdep_assert_held(&settings_lock);
	if (!newly_barred)
		return;
	newly_barred = false;
	synchronize_rcu();
	xa_for_each(&clients, id, entry) {
		if (copy_barred_key(&key, id))
			holders |= gpucrypt_erasure_withdraw(&key);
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
	WRITE_ONCE(gpucrypt_params.offload_changes, gpucrypt_params.offload_changes + 1);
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

int gpucrypt_clients_set(const struct gpucrypt_setting *setting)
{
	struct gpucrypt_client *client;
	int previous = -ENOENT;
	unsigned long id;

	if (!setting->sequence || setting->offload >= GPUCRYPT_OFFLOAD_COUNT || setting->reserved)
		return -EINVAL;
	mutex_lock(&settings_lock);
	xa_lock_irq(&clients);
	xa_for_each_marked(&clients, id, client, NAMED) {
		if (client->sequence != setting->sequence)
			continue;
		previous = client->offload;
		set_offload(client, setting->offload);
		newly_barred |= previous != setting->offload &&
				gpucrypt_dispatch_allowed(client) != GPUCRYPT_STAT_OFFLOADED;
	}
	xa_unlock_irq(&clients);
	mutex_unlock(&settings_lock);
	return previous;
}

int gpucrypt_clients_name(const struct gpucrypt_naming *naming)
{
	dev_t volume = MKDEV(naming->major, naming->minor);
	struct gpucrypt_client *client;
	struct gpucrypt_volume_stats *counters;
	int err = 0;

	if (!naming->sequence || naming->reserved || MAJOR(volume) != naming->major ||
	    MINOR(volume) != naming->minor)
		return -EINVAL;
	counters = gpucrypt_volume_stats_new();
	if (!counters)
		return -ENOMEM;

	xa_lock_irq(&clients);
	client = xa_load(&clients, naming->transform);
	if (!client) {
		err = -ENOENT;
	} else if (!client->sequence) {
		client->volume = volume;
		client->sequence = naming->sequence;
		WRITE_ONCE(client->serves_disk, true);
		__xa_set_mark(&clients, client->id, NAMED);
		swap(client->volume_stats, counters);
		/* The zeroed counters before their address. Pairs with gpucrypt_client_count(). */
		smp_store_release(&client->stats, client->volume_stats->stats);
	} else if (client->sequence != naming->sequence) {
		err = -EEXIST;
	}
	xa_unlock_irq(&clients);
	gpucrypt_volume_stats_retire(counters);
	return err;
}

/* What can be said of a client without the lock. Its counters last while RCU is held. */
struct row {
	enum gpucrypt_algorithm algorithm;
	enum gpucrypt_offload offload;
	dev_t volume;
	struct gpucrypt_volume_stats *counters;
	char fallback[CRYPTO_MAX_ALG_NAME];
};

static bool copy_row(struct row *row, u32 id)
{
	struct gpucrypt_client *client;

	xa_lock_irq(&clients);
	client = xa_load(&clients, id);
	if (client) {
		*row = (struct row){ client->algorithm, client->offload, client->volume,
				     client->volume_stats };
		strscpy(row->fallback, client->fallback_name, sizeof(row->fallback));
	}
	xa_unlock_irq(&clients);
	return client;
}

static void show_row(struct seq_file *file, u32 id, const struct row *row)
{
	int stat;

	seq_printf(file, "transform=%u volume=%u:%u algorithm=%s offload=%s", id,
		   MAJOR(row->volume), MINOR(row->volume), gpucrypt_algorithm_name(row->algorithm),
		   gpucrypt_offload_name(row->offload));
	for (stat = 0; stat <= GPUCRYPT_STAT_CPU_BYTES; stat++)
		seq_printf(file, " %s=%llu", gpucrypt_stat_name(stat),
			   gpucrypt_stats_sum(row->counters->stats, stat));
	seq_printf(file, " fallback=%s\n", row->fallback);
}

/* A row for each client with a volume, and then the number of the others for each algorithm. */
int gpucrypt_clients_show(struct seq_file *file, void *unused)
{
	unsigned int unnamed[GPUCRYPT_ALGORITHM_COUNT] = {}, i;
	unsigned long id;
	struct row row;
	void *entry;

	xa_for_each(&clients, id, entry) {
		rcu_read_lock();
		if (copy_row(&row, id)) {
			if (row.counters)
				show_row(file, id, &row);
			else
				unnamed[row.algorithm]++;
		}
		rcu_read_unlock();
		cond_resched();
	}
	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT; i++)
		if (unnamed[i])
			seq_printf(file, "unnamed=%u algorithm=%s\n", unnamed[i],
				   gpucrypt_algorithm_name(i));
	return 0;
}
