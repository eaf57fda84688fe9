// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A GPU that switches between programs saves their registers, and so round keys, in video
 * memory that only its driver can reach. The driver scrubs what is freed. So after a key's
 * erasure the worker replaces its GPU context, which is called a reset. The CPU serves meanwhile.
 *
 * A key notes the last context that it was sent to. So one reset does for all the keys that
 * are not used again.
 */
#include <linux/delay.h>

#include "arena/arena.h"

static u32 new_context(void)
{
	static atomic_t last;

	return atomic_inc_return(&last);
}

static void nap(void)
{
	usleep_range(500, 1000);
}

static bool has_arrived(struct gpucrypt_attachment *attachment, const u32 *word, u32 value)
{
	bool arrived;

	spin_lock_irq(&attachment->keys.lock);
	arrived = !attachment->keys.closed && READ_ONCE(*word) == value;
	spin_unlock_irq(&attachment->keys.lock);
	return arrived;
}

/* Returns false if the attachment ends first, as it does at the deadline. */
static bool await_destruction(struct gpucrypt_attachment *attachment, const u32 *word, u32 context)
{
	unsigned long deadline = jiffies + gpucrypt_reset_timeout();

	while (!gpucrypt_attachment_ended(attachment)) {
		bool late = time_after(jiffies, deadline);

		if (has_arrived(attachment, word, context))
			return true;
		if (late)
			gpucrypt_attachment_end(attachment, GPUCRYPT_END_ERASE_TIMEOUT);
		nap();
	}
	return false;
}

static void reset(struct work_struct *work)
{
	struct gpucrypt_attachment *attachment = container_of(to_delayed_work(work),
							      typeof(*attachment), reset_work);
	struct gpucrypt_control *control = attachment->arena.control;
	u32 context = attachment->context;

	if (!gpucrypt_reset_is_owed(attachment))
		return;
	/* A sender looks at this, and sends its cells, under one spinlock. */
	WRITE_ONCE(attachment->resetting, true);
	synchronize_rcu();

	spin_lock_irq(&attachment->keys.lock);
	if (!attachment->keys.closed) {
		/* Those cells before the request. Pairs with Server::step(). */
		virt_store_release(&control->reset_requested, context);
		gpucrypt_attachment_kick(attachment);
	}
	spin_unlock_irq(&attachment->keys.lock);

	if (!await_destruction(attachment, &control->reset_confirmed, context))
		return;
	gpucrypt_stat_inc(GPUCRYPT_STAT_RESETS);
	WRITE_ONCE(attachment->destroyed_context, context);
	/*
	 * The rest has no deadline, since the GPU has no key and nobody waits. Making a context may
	 * need a disk that is suspended now, or the driver may compile the CUDA kernel for it.
	 */
	while (!has_arrived(attachment, &control->reset_finished, context)) {
		if (gpucrypt_attachment_ended(attachment))
			return;
		schedule_timeout_idle(msecs_to_jiffies(2));
	}
	attachment->context = new_context();
	/* The number before any key that notes it. Pairs with gpucrypt_attachment_is_resetting(). */
	smp_store_release(&attachment->resetting, false);
}

/* Call it as the attachment enters the table. Its contexts get higher numbers than any before. */
void gpucrypt_reset_init(struct gpucrypt_attachment *attachment)
{
	INIT_DELAYED_WORK(&attachment->reset_work, reset);
	attachment->context = new_context();
	attachment->destroyed_context = attachment->context - 1;
}

/* Schedules a reset if one is owed: at once if it is urgent, and otherwise within key_linger_s. */
void gpucrypt_reset_schedule(struct gpucrypt_attachment *attachment)
{
	spin_lock_irq(&attachment->keys.lock);
	if (!attachment->keys.closed && gpucrypt_reset_is_owed(attachment)) {
		if (attachment->reset_is_urgent)
			mod_delayed_work(gpucrypt_chore_wq, &attachment->reset_work, 0);
		else
			queue_delayed_work(gpucrypt_chore_wq, &attachment->reset_work,
					   READ_ONCE(gpucrypt_params.key_linger_s) * HZ);
	}
	attachment->reset_is_urgent = false;
	spin_unlock_irq(&attachment->keys.lock);
}

/*
 * Returns when the context is gone, or the attachment has been torn down. It has a deadline
 * of its own, since the work item may find no thread while memory is short.
 */
void gpucrypt_reset_await(struct gpucrypt_attachment *attachment, u32 context,
			  unsigned long deadline)
{
	while (!gpucrypt_reset_covers(attachment, context)) {
		if (time_after(jiffies, deadline))
			gpucrypt_attachment_end(attachment, GPUCRYPT_END_ERASE_TIMEOUT);
		if (gpucrypt_attachment_ended(attachment)) {
			wait_for_completion(&attachment->torn_down);
			return;
		}
		nap();
	}
}
