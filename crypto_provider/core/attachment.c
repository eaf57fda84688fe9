// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/slab.h>

#include "attachment.h"
#include "stats.h"
#include "workqueues.h"

void gpucrypt_attachment_notify(struct gpucrypt_attachment *attachment)
{
	atomic_set(&attachment->unread, 1);
	wake_up_interruptible(attachment->readers);
}

/* Call it after publishing something, with a lock that keeps the arena mapped. */
void gpucrypt_attachment_kick(struct gpucrypt_attachment *attachment)
{
	if (gpucrypt_worker_needs_waking(attachment->arena.control, &attachment->woken)) {
		gpucrypt_stat_inc(GPUCRYPT_STAT_WAKEUPS);
		gpucrypt_attachment_notify(attachment);
	}
}

/* From any context. The first reason stands, and starts the teardown in lifecycle.c. */
void gpucrypt_attachment_end(struct gpucrypt_attachment *attachment, enum gpucrypt_end reason)
{
	if (atomic_cmpxchg(&attachment->end, GPUCRYPT_END_NONE, reason) == GPUCRYPT_END_NONE)
		queue_work(gpucrypt_reap_wq, &attachment->end_work);
}

static void free_attachment(struct kref *refs)
{
	struct gpucrypt_attachment *attachment = container_of(refs, typeof(*attachment), refs);

	kvfree(attachment->holds);
	kvfree(attachment->slots);
	kvfree(attachment->queues);
	gpucrypt_keys_free(&attachment->keys);
	kfree(attachment);
}

void gpucrypt_attachment_put(struct gpucrypt_attachment *attachment)
{
	kref_put(&attachment->refs, free_attachment);
}
