// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Removes a key, and the plaintext that went with it, from every arena and GPU
 * that saw it. luksSuspend depends on this.
 */
#include <linux/delay.h>

#include "queue/queue.h"

#define MIN_NAP_US	50U
#define MAX_NAP_US	5000U

/* Attachments that ended with keys on the GPU, and whose worker has not vouched for it since. */
static atomic_t unconfirmed;

/*
 * Clears the key's slot, and returns a ticket that the worker confirms once its
 * engine has let go of the key. One hold of the lock covers both, so a worker
 * that dies is seen with either the key or the open ticket.
 */
static u32 request_erasure(struct gpucrypt_attachment *attachment, const struct gpucrypt_key *key)
{
	unsigned long flags;
	u32 ticket;

	spin_lock_irqsave(&attachment->keys.lock, flags);
	gpucrypt_keys_erase(&attachment->keys, key, key->slots[attachment->index]);
	ticket = attachment->erase_requested + 1;
	WRITE_ONCE(attachment->erase_requested, ticket);
	if (!attachment->keys.closed) {
		/* The cleared slot before the request, or the engine could load the key again. */
		virt_store_release(&attachment->arena.control->erase_requested, ticket);
		gpucrypt_attachment_kick(attachment);
	}
	spin_unlock_irqrestore(&attachment->keys.lock, flags);
	return ticket;
}

static bool is_confirmed(struct gpucrypt_attachment *attachment, u32 ticket)
{
	bool confirmed;

	spin_lock_irq(&attachment->keys.lock);
	if (!attachment->keys.closed) {
		u32 claimed = READ_ONCE(attachment->arena.control->erase_confirmed);

		if (claimed - attachment->erase_confirmed <=
		    attachment->erase_requested - attachment->erase_confirmed)
			attachment->erase_confirmed = claimed;
	}
	confirmed = (s32)(attachment->erase_confirmed - ticket) >= 0;
	spin_unlock_irq(&attachment->keys.lock);
	return confirmed;
}

/* Returns when the arena and the GPU are clean, or when the attachment has been torn down. */
static void finish_erasure(struct gpucrypt_attachment *attachment, u32 ticket,
			   unsigned long deadline)
{
	unsigned int nap_us = MIN_NAP_US, i;

	for (i = 0; i < attachment->arena.geometry.ring_count; i++)
		gpucrypt_queue_scrub(&attachment->queues[i]);

	while (!gpucrypt_attachment_ended(attachment)) {
		bool late = time_after(jiffies, deadline);

		if (is_confirmed(attachment, ticket))
			return;
		if (late)
			gpucrypt_attachment_end(attachment, GPUCRYPT_END_ERASE_TIMEOUT);
		usleep_range(nap_us, 2 * nap_us);
		nap_us = min(2 * nap_us, MAX_NAP_US);
	}
	wait_for_completion(&attachment->torn_down);
}

void gpucrypt_erasure_work(struct work_struct *work)
{
	struct gpucrypt_attachment *attachment = container_of(work, typeof(*attachment),
							      erase_work);

	finish_erasure(attachment, READ_ONCE(attachment->erase_requested),
		       jiffies + gpucrypt_timeout());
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

/* Asks every worker before it waits for any, so stalled ones take one time-out in all. */
static void erase_and_wait(const struct gpucrypt_key *key)
{
	struct gpucrypt_attachment *holders[GPUCRYPT_MAX_WORKERS];
	u32 tickets[GPUCRYPT_MAX_WORKERS];
	unsigned long deadline;
	unsigned int i;

	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		holders[i] = key->slots[i] ? gpucrypt_workers_get(i) : NULL;
		if (holders[i])
			tickets[i] = request_erasure(holders[i], key);
	}
	deadline = jiffies + gpucrypt_timeout();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		if (!holders[i])
			continue;
		finish_erasure(holders[i], tickets[i], deadline);
		gpucrypt_attachment_put(holders[i]);
	}
}

static void erase_without_waiting(const struct gpucrypt_key *key)
{
	unsigned int i;

	rcu_read_lock();
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *holder = gpucrypt_workers_peek(i);

		if (!holder || !key->slots[i])
			continue;
		request_erasure(holder, key);
		queue_work(gpucrypt_chore_wq, &holder->erase_work);
	}
	rcu_read_unlock();
}

/* Costs next to nothing for a key that was never offloaded. */
void gpucrypt_erasure_forget(struct gpucrypt_key *key, enum gpucrypt_key_end end)
{
	if (may_wait(end))
		erase_and_wait(key);
	else
		erase_without_waiting(key);
	memzero_explicit(key, sizeof(*key));
}

/*
 * For a key that stays in use, but that no further job will take to a worker. It waits for
 * the jobs in flight, which the time-out bounds. @key needs only its id and its hints.
 */
void gpucrypt_erasure_withdraw(const struct gpucrypt_key *key)
{
	unsigned int i;

	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *holder = key->slots[i] ? gpucrypt_workers_get(i) : NULL;

		if (!holder)
			continue;
		while (!gpucrypt_attachment_ended(holder) &&
		       gpucrypt_keys_in_use(&holder->keys, key->id, key->slots[i]))
			usleep_range(MAX_NAP_US / 2, MAX_NAP_US);
		gpucrypt_attachment_put(holder);
	}
	erase_and_wait(key);
}

void gpucrypt_erasure_note_end(struct gpucrypt_attachment *attachment)
{
	bool occupied = gpucrypt_keys_close(&attachment->keys);

	spin_lock_irq(&attachment->keys.lock);
	/* Until it is proven, a worker has seen only the probe's keys. */
	attachment->left_keys = READ_ONCE(attachment->proven) &&
				(occupied ||
				 attachment->erase_confirmed != attachment->erase_requested);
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
