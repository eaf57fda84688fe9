// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Notes which clients write to a process's buffer. dm-crypt decrypts a direct read in place. */
#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "watch.h"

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
