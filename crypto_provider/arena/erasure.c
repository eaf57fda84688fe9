// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Removes a key, and the plaintext that went with it, from every arena and GPU
 * that saw it. luksSuspend depends on this.
 *
 * The key's slot is cleared, its cells are wiped once they are all back, the worker confirms that
 * its engine has let go of the key, and a reset then clears video memory. A thorough erasure, which
 * is that of a disk's key, waits for that reset too.
 */
#include <linux/delay.h>

#include "arena/arena.h"

#define MIN_NAP_US	50U
#define MAX_NAP_US	5000U

/* Attachments that ended with keys on the GPU, and whose worker has not vouched for it since. */
static atomic_t unconfirmed;

/*
 * After a slot has been cleared, counts up a ticket that the worker confirms once its engine has
 * let go of the key. The lock is held across all this, so a worker that dies is seen with
 * either the key or a reset that it owes.
 */
static void issue_ticket(struct gpucrypt_attachment *attachment, u32 context)
{
	lockdep_assert_held(&attachment->keys.lock);
	WRITE_ONCE(attachment->doomed_context, max(attachment->doomed_context, context));
	WRITE_ONCE(attachment->erase_requested, attachment->erase_requested + 1);
	if (!attachment->keys.closed) {
		/* The cleared slot before the request, or the engine could load the key again. */
		virt_store_release(&attachment->arena.control->erase_requested,
				   attachment->erase_requested);
		gpucrypt_attachment_kick(attachment);
	}
}

/*
 * For a key that no request will take to a worker again, nor take a result for. From any context.
 * Returns a bit for each worker that has had it, for gpucrypt_erasure_finish().
 */
unsigned long gpucrypt_erasure_request(const struct gpucrypt_key *key)
{
	unsigned long holders = 0, flags;
	unsigned int i;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *holder = key->slots[i] ? gpucrypt_workers_peek(i) : NULL;

		if (!holder)
			continue;
		spin_lock_irqsave(&holder->keys.lock, flags);
		gpucrypt_keys_erase(&holder->keys, key, key->slots[i]);
		issue_ticket(holder, key->contexts[i]);
		spin_unlock_irqrestore(&holder->keys.lock, flags);
		holders |= BIT(i);
	}
	rcu_read_unlock();
	return holders;
}

/* eCryptfs keeps a closed file's transform. Returns whether any such key is left. */
bool gpucrypt_erasure_of_idle_keys(struct gpucrypt_attachment *attachment)
{
	struct gpucrypt_keys *keys = &attachment->keys;
	bool left;

	spin_lock_irq(&keys->lock);
	left = gpucrypt_keys_drop_idle(keys, READ_ONCE(gpucrypt_params.key_linger_s) * HZ);
	if (keys->dropped_context && !keys->closed) {
		issue_ticket(attachment, keys->dropped_context);
		keys->dropped_context = 0;
		queue_work(gpucrypt_chore_wq, &attachment->erase_work);
	}
	spin_unlock_irq(&keys->lock);
	return left;
}

static void make_urgent(struct gpucrypt_attachment *attachment)
{
	unsigned long flags;

	spin_lock_irqsave(&attachment->keys.lock, flags);
	attachment->reset_is_urgent = true;
	spin_unlock_irqrestore(&attachment->keys.lock, flags);
}

static bool is_confirmed(struct gpucrypt_attachment *attachment, u32 ticket)
{
	bool confirmed;

	spin_lock_irq(&attachment->keys.lock);
	if (!attachment->keys.closed) {
		u32 reported = READ_ONCE(attachment->arena.control->erase_confirmed);

		if (reported - attachment->erase_confirmed <=
		    attachment->erase_requested - attachment->erase_confirmed)
			attachment->erase_confirmed = reported;
	}
	confirmed = (s32)(attachment->erase_confirmed - ticket) >= 0;
	spin_unlock_irq(&attachment->keys.lock);
	return confirmed;
}

/*
 * Returns when the arena is clean and the engine has let go of the keys erased so far, or
 * when the attachment has been torn down. Only then does it ask for the reset, so that
 * a stalled worker is given no more than timeout_ms.
 */
static void finish_erasure(struct gpucrypt_attachment *attachment, unsigned long deadline)
{
	u32 ticket = READ_ONCE(attachment->erase_requested);
	u32 context = READ_ONCE(attachment->doomed_context);
	unsigned int nap_us = MIN_NAP_US, rings = attachment->arena.geometry.ring_count;

	while (!gpucrypt_attachment_ended(attachment)) {
		bool late;

		/* A reset has its own time-out. */
		if (gpucrypt_attachment_is_resetting(attachment))
			deadline = jiffies + gpucrypt_timeout();
		late = time_after(jiffies, deadline);
		while (rings && gpucrypt_ring_scrub(&attachment->rings[rings - 1]))
			rings--;
		if (!rings &&
		    (gpucrypt_reset_covers(attachment, context) || is_confirmed(attachment, ticket))) {
			gpucrypt_reset_schedule(attachment);
			return;
		}
		if (late)
			gpucrypt_attachment_end(attachment, GPUCRYPT_END_ERASE_TIMEOUT);
		usleep_range(nap_us, 2 * nap_us);
		nap_us = min(2 * nap_us, MAX_NAP_US);
	}
	wait_for_completion(&attachment->torn_down);
}

void gpucrypt_erasure_work(struct work_struct *work)
{
	finish_erasure(container_of(work, struct gpucrypt_attachment, erase_work),
		       jiffies + gpucrypt_timeout());
}

/*
 * A thorough erasure also settles the resets that are owed for other keys. cryptsetup
 * decrypts a volume's key through a socket, which may have used any worker.
 */
static bool takes_part(const struct gpucrypt_attachment *attachment, unsigned long holders,
		       bool thorough)
{
	return holders & BIT(attachment->index) || (thorough && gpucrypt_reset_is_owed(attachment));
}

/*
 * Waits for erasures that were requested of @holders, which has a bit for each worker.
 * All have been asked before any is waited for, so stalled ones take one time-out in all.
 */
void gpucrypt_erasure_finish(unsigned long holders, bool thorough)
{
	struct gpucrypt_attachment *asked[GPUCRYPT_MAX_WORKERS];
	unsigned long deadline = jiffies + gpucrypt_timeout();
	u32 contexts[GPUCRYPT_MAX_WORKERS];
	unsigned int count = 0, i;

	for (i = 0; i < GPUCRYPT_MAX_WORKERS && (holders || thorough); i++) {
		struct gpucrypt_attachment *attachment = gpucrypt_workers_get(i);

		if (!attachment)
			continue;
		if (!takes_part(attachment, holders, thorough)) {
			gpucrypt_attachment_put(attachment);
			continue;
		}
		contexts[count] = thorough ? READ_ONCE(attachment->doomed_context) : 0;
		asked[count++] = attachment;
		if (thorough)
			make_urgent(attachment);
		finish_erasure(attachment, deadline);
	}
	deadline = jiffies + gpucrypt_reset_timeout();
	for (i = 0; i < count; i++) {
		gpucrypt_reset_await(asked[i], contexts[i], deadline);
		gpucrypt_attachment_put(asked[i]);
	}
}

static void finish_later(unsigned long holders, bool thorough)
{
	unsigned int i;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = gpucrypt_workers_peek(i);

		if (!attachment || !takes_part(attachment, holders, thorough))
			continue;
		if (thorough)
			make_urgent(attachment);
		queue_work(gpucrypt_chore_wq, &attachment->erase_work);
	}
	rcu_read_unlock();
}

/*
 * A transform can be freed anywhere, under a spinlock too, and only a kernel
 * that counts preemption can tell. A key is set only from a task, and may sleep.
 */
static bool may_wait(enum gpucrypt_key_end end)
{
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		return preemptible() && !rcu_preempt_depth();
	return end == GPUCRYPT_KEY_REPLACED && !in_interrupt() && !irqs_disabled();
}

/* Costs next to nothing for a key that was never offloaded. */
void gpucrypt_erasure_forget(struct gpucrypt_key *key, enum gpucrypt_key_owner owner,
			     enum gpucrypt_key_end end)
{
	bool thorough = owner == GPUCRYPT_KEY_OF_DISK && !key->is_public;
	unsigned long holders = gpucrypt_erasure_request(key);

	memzero_explicit(key, sizeof(*key));
	if (may_wait(end))
		gpucrypt_erasure_finish(holders, thorough);
	else
		finish_later(holders, thorough);
}

void gpucrypt_erasure_note_end(struct gpucrypt_attachment *attachment)
{
	bool occupied = gpucrypt_keys_close(&attachment->keys);

	spin_lock_irq(&attachment->keys.lock);
	/* Until it is proven, a worker has seen only the probe's keys. */
	attachment->left_keys = READ_ONCE(attachment->proven) &&
				(occupied || attachment->keys.dropped_context ||
				 gpucrypt_reset_is_owed(attachment));
	if (attachment->left_keys)
		atomic_inc(&unconfirmed);
	spin_unlock_irq(&attachment->keys.lock);
}

void gpucrypt_erasure_note_stopped(struct gpucrypt_attachment *attachment)
{
	if (attachment->left_keys)
		atomic_dec(&unconfirmed);
}

unsigned int gpucrypt_erasure_unconfirmed(void)
{
	return atomic_read(&unconfirmed);
}
