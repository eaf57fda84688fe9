// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Every client, by id. User space says which volume a client serves, and sets its `offload`. */
#include <linux/fs.h>
#include <linux/seq_file.h>
#include <linux/xarray.h>

#include "clients.h"
#include "erasure.h"

/* A client may be freed in any context, and is safe to use only under this table's lock. */
static DEFINE_XARRAY_FLAGS(clients, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
/* A key must not be let back to a worker while withdraw_key() is erasing it there. */
static DEFINE_MUTEX(naming_lock);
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
	gpucrypt_tally_retire(client->tally);
}

bool gpucrypt_clients_any_always(void)
{
	return atomic_read(&always_count);
}

/*
 * The pump reads a client's setting, and loads its key, under one spinlock. So after
 * a grace period the key is loaded no more, and its hints say everywhere that it went.
 */
static void withdraw_key(u32 id)
{
	struct gpucrypt_client *client;
	struct gpucrypt_key key = {};

	lockdep_assert_held(&naming_lock);
	synchronize_rcu();
	xa_lock_irq(&clients);
	client = xa_load(&clients, id);
	if (client) {
		key.id = READ_ONCE(client->key.id);
		memcpy(key.slots, client->key.slots, sizeof(key.slots));
	}
	xa_unlock_irq(&clients);
	/* A key that was replaced or freed meanwhile has been erased for that reason. */
	if (key.id)
		gpucrypt_erasure_withdraw(&key);
}

int gpucrypt_clients_name(const struct gpucrypt_naming *naming)
{
	dev_t volume = MKDEV(naming->major, naming->minor);
	struct gpucrypt_client *client;
	struct gpucrypt_tally *tally;
	int err = 0;

	if (naming->offload >= GPUCRYPT_OFFLOAD_COUNT || MAJOR(volume) != naming->major ||
	    MINOR(volume) != naming->minor)
		return -EINVAL;
	tally = gpucrypt_tally_new();
	if (!tally)
		return -ENOMEM;

	mutex_lock(&naming_lock);
	xa_lock_irq(&clients);
	client = xa_load(&clients, naming->transform);
	if (!client) {
		err = -ENOENT;
	} else if (!client->tally) {
		client->volume = volume;
		swap(client->tally, tally);
		/* The zeroed counters before their address. Pairs with gpucrypt_client_count(). */
		smp_store_release(&client->stats, client->tally->stats);
	} else if (client->volume != volume) {
		err = -EEXIST;
	}
	if (!err && naming->offload != GPUCRYPT_OFFLOAD_UNSET)
		set_offload(client, naming->offload);
	xa_unlock_irq(&clients);

	if (!err && naming->offload == GPUCRYPT_OFFLOAD_NEVER)
		withdraw_key(naming->transform);
	mutex_unlock(&naming_lock);
	gpucrypt_tally_retire(tally);
	return err;
}

/* What can be said of a client without the lock. Its tally lasts while RCU is held. */
struct row {
	enum gpucrypt_algorithm algorithm;
	enum gpucrypt_offload offload;
	dev_t volume;
	struct gpucrypt_tally *tally;
};

static bool copy_row(struct row *row, u32 id)
{
	struct gpucrypt_client *client;

	xa_lock_irq(&clients);
	client = xa_load(&clients, id);
	if (client)
		*row = (struct row){ client->algorithm, client->offload, client->volume,
				     client->tally };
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
			   gpucrypt_stats_sum(row->tally->stats, stat));
	seq_putc(file, '\n');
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
			if (row.tally)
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
