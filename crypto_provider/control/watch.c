// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A watch notes which clients write to a process's buffer. dm-crypt decrypts a direct
 * read in place, so that tells user space which clients a volume has.
 */
#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "control/control.h"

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

static bool has_seen(const struct gpucrypt_seen *seen, u32 id)
{
	/* The count before the entries. Pairs with record(). */
	unsigned int count = smp_load_acquire(&seen->count);

	while (count--)
		if (seen->transforms[count] == id)
			return true;
	return false;
}

static void record(struct gpucrypt_seen *seen, u32 id)
{
	unsigned long flags;

	spin_lock_irqsave(&watch_lock, flags);
	if (seen->count < GPUCRYPT_MAX_SEEN && !has_seen(seen, id)) {
		seen->transforms[seen->count] = id;
		/* The entry before the count. Pairs with has_seen(). */
		smp_store_release(&seen->count, seen->count + 1);
	}
	spin_unlock_irqrestore(&watch_lock, flags);
}

/* Returns whether any watch has seen the client, now or before. */
bool gpucrypt_watch_note(u32 client_id, const struct page *page)
{
	struct gpucrypt_watch *watch;
	bool watched = false;
	unsigned int i;

	rcu_read_lock();
	list_for_each_entry_rcu(watch, &watches, link) {
		for (i = 0; i < WATCH_PAGES; i++)
			if (watch->pages[i] == page)
				record(&watch->seen, client_id);
		watched |= has_seen(&watch->seen, client_id);
	}
	rcu_read_unlock();
	return watched;
}
