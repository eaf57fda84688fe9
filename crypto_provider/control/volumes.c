// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which volume each client serves. User space finds that out by having a buffer watched
 * while it reads a volume, and then names the client and sets its `offload`.
 */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "control/control.h"
#include "worker/worker.h"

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
	gpucrypt_volume_stats_retire(client->volume_stats);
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
	struct gpucrypt_volume_stats *counters;
	int err = 0;

	if (naming->offload >= GPUCRYPT_OFFLOAD_COUNT || MAJOR(volume) != naming->major ||
	    MINOR(volume) != naming->minor)
		return -EINVAL;
	counters = gpucrypt_volume_stats_new();
	if (!counters)
		return -ENOMEM;

	mutex_lock(&naming_lock);
	xa_lock_irq(&clients);
	client = xa_load(&clients, naming->transform);
	if (!client) {
		err = -ENOENT;
	} else if (!client->volume_stats) {
		client->volume = volume;
		swap(client->volume_stats, counters);
		/* The zeroed counters before their address. Pairs with gpucrypt_client_count(). */
		smp_store_release(&client->stats, client->volume_stats->stats);
	} else if (client->volume != volume) {
		err = -EEXIST;
	}
	if (!err && naming->offload != GPUCRYPT_OFFLOAD_UNSET)
		set_offload(client, naming->offload);
	xa_unlock_irq(&clients);

	if (!err && naming->offload == GPUCRYPT_OFFLOAD_NEVER)
		withdraw_key(naming->transform);
	mutex_unlock(&naming_lock);
	gpucrypt_volume_stats_retire(counters);
	return err;
}

/* What can be said of a client without the lock. Its counters last while RCU is held. */
struct row {
	enum gpucrypt_algorithm algorithm;
	enum gpucrypt_offload offload;
	dev_t volume;
	struct gpucrypt_volume_stats *counters;
};

static bool copy_row(struct row *row, u32 id)
{
	struct gpucrypt_client *client;

	xa_lock_irq(&clients);
	client = xa_load(&clients, id);
	if (client)
		*row = (struct row){ client->algorithm, client->offload, client->volume,
				     client->volume_stats };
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

/* A watch notes which clients write to a process's buffer. dm-crypt decrypts a direct read in place. */
#define WATCH_PAGES (GPUCRYPT_WATCH_BYTES / PAGE_SIZE)

struct gpucrypt_watch {
	struct list_head link;
	struct page *pages[WATCH_PAGES];
	struct gpucrypt_seen seen;
};

static LIST_HEAD(watches);
static DEFINE_SPINLOCK(watch_lock);	/* for changes to the list, and to what a watch has seen */

struct gpucrypt_watch *gpucrypt_watch_start(u64 address)
{
	struct gpucrypt_watch *watch;
	int pinned;

	if (!PAGE_ALIGNED(address) || address != (unsigned long)address)
		return ERR_PTR(-EINVAL);
	watch = kzalloc(sizeof(*watch), GFP_KERNEL);
	if (!watch)
		return ERR_PTR(-ENOMEM);
	pinned = pin_user_pages_fast(address, WATCH_PAGES, FOLL_WRITE | FOLL_LONGTERM, watch->pages);
	if (pinned != WATCH_PAGES) {
		if (pinned > 0)
			unpin_user_pages(watch->pages, pinned);
		kfree(watch);
		return ERR_PTR(pinned < 0 ? pinned : -EFAULT);
	}
	spin_lock_irq(&watch_lock);
	list_add_rcu(&watch->link, &watches);
	WRITE_ONCE(gpucrypt_params.watches, gpucrypt_params.watches + 1);
	spin_unlock_irq(&watch_lock);
	return watch;
}

/* Frees the watch, after copying what it saw to @to, unless that is NULL. */
int gpucrypt_watch_end(struct gpucrypt_watch *watch, struct gpucrypt_seen __user *to)
{
	int err = 0;

	spin_lock_irq(&watch_lock);
	list_del_rcu(&watch->link);
	WRITE_ONCE(gpucrypt_params.watches, gpucrypt_params.watches - 1);
	spin_unlock_irq(&watch_lock);
	synchronize_rcu();
	if (to && copy_to_user(to, &watch->seen, sizeof(*to)))
		err = -EFAULT;
	unpin_user_pages(watch->pages, WATCH_PAGES);
	kfree(watch);
	return err;
}

/* Moves @id to the end of the list, and drops the oldest from a full one. */
static void record(struct gpucrypt_seen *seen, u32 id)
{
	unsigned int kept = 0, i;
	unsigned long flags;

	spin_lock_irqsave(&watch_lock, flags);
	for (i = seen->count == GPUCRYPT_MAX_SEEN; i < seen->count; i++)
		if (seen->transforms[i] != id)
			seen->transforms[kept++] = seen->transforms[i];
	seen->transforms[kept] = id;
	seen->count = kept + 1;
	spin_unlock_irqrestore(&watch_lock, flags);
}

bool gpucrypt_watch_note(u32 client_id, const struct page *page)
{
	struct gpucrypt_watch *watch;
	bool watched = false;
	unsigned int i;

	rcu_read_lock();
	list_for_each_entry_rcu(watch, &watches, link) {
		for (i = 0; i < WATCH_PAGES; i++) {
			if (watch->pages[i] != page)
				continue;
			record(&watch->seen, client_id);
			watched = true;
		}
	}
	rcu_read_unlock();
	return watched;
}
