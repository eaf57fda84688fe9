// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Signals to an attachment's worker, and the attachment's end. That can come at any time and from
 * any context. The teardown that follows stops all use of the arena, and wipes it.
 */
#include <linux/slab.h>

#include "arena/arena.h"
#include "trace.h"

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

/* From any context, under RCU. */
void gpucrypt_attachment_warm_up(struct gpucrypt_attachment *attachment)
{
	unsigned long flags;

	spin_lock_irqsave(&attachment->keys.lock, flags);
	if (!attachment->keys.closed) {
		WRITE_ONCE(attachment->arena.control->warm_up, 1);
		gpucrypt_attachment_kick(attachment);
	}
	spin_unlock_irqrestore(&attachment->keys.lock, flags);
}

/* From any context. The first reason stands, and starts the teardown. */
void gpucrypt_attachment_end(struct gpucrypt_attachment *attachment, enum gpucrypt_end reason)
{
	if (atomic_cmpxchg(&attachment->end, GPUCRYPT_END_NONE, reason) != GPUCRYPT_END_NONE)
		return;
	trace_gpucrypt_end(attachment->id, reason);
	queue_work(gpucrypt_teardown_wq, &attachment->end_work);
}

static void free_attachment(struct kref *refs)
{
	struct gpucrypt_attachment *attachment = container_of(refs, typeof(*attachment), refs);

	kvfree(attachment->notes);
	kvfree(attachment->rings);
	kvfree(attachment->keys.states);
	kfree(attachment);
}

void gpucrypt_attachment_put(struct gpucrypt_attachment *attachment)
{
	kref_put(&attachment->refs, free_attachment);
}

static void tear_down(struct work_struct *work)
{
	struct gpucrypt_attachment *attachment = container_of(work, typeof(*attachment), end_work);
	enum gpucrypt_end reason = atomic_read(&attachment->end);

	gpucrypt_workers_note_end(attachment);
	gpucrypt_rings_stop(attachment);
	gpucrypt_erasure_note_end(attachment);
	gpucrypt_arena_wipe(&attachment->arena);

	if (reason == GPUCRYPT_END_DETACHED || reason == GPUCRYPT_END_SUSPEND)
		pr_info("worker %llu ended: %s\n", attachment->id, gpucrypt_end_name(reason));
	else
		pr_notice("worker %llu ended: %s; the CPU serves\n", attachment->id,
			  gpucrypt_end_name(reason));
	gpucrypt_attachment_notify(attachment);
	complete_all(&attachment->torn_down);
}

/* Returns it with one reference, or NULL. */
struct gpucrypt_attachment *gpucrypt_attachment_new(void)
{
	struct gpucrypt_attachment *attachment = kzalloc(sizeof(*attachment), GFP_KERNEL);

	if (!attachment)
		return NULL;
	kref_init(&attachment->refs);
	init_completion(&attachment->torn_down);
	INIT_WORK(&attachment->erase_work, gpucrypt_erasure_work);
	INIT_DELAYED_WORK(&attachment->tend_work, gpucrypt_rings_tend);
	INIT_WORK(&attachment->end_work, tear_down);
	return attachment;
}
