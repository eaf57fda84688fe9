// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Removes a key, and the plaintext that went with it, from every arena and GPU
 * that saw it. luksSuspend depends on this.
 */
#include <linux/delay.h>

#include "erasure.h"
#include "main.h"
#include "params.h"
#include "workers.h"

#define MIN_NAP_US	50U
#define MAX_NAP_US	5000U

/* Attachments that ended with keys on the GPU, and whose worker has not vouched for it since. */
static atomic_t unconfirmed;

static u32 request_erasure(struct gpucrypt_attachment *attachment)
{
	u32 ticket;

	spin_lock_bh(&attachment->keys.lock);
	ticket = ++attachment->erase_requested;
	if (!attachment->keys.closed) {
		/* The cleared slot before the request, or the engine could load the key again. */
		virt_store_release(&attachment->arena.control->erase_requested, ticket);
		gpucrypt_attachment_kick(attachment);
	}
	spin_unlock_bh(&attachment->keys.lock);
	return ticket;
}

static bool is_confirmed(struct gpucrypt_attachment *attachment, u32 ticket)
{
	bool confirmed;

	spin_lock_bh(&attachment->keys.lock);
	if (!attachment->keys.closed) {
		u32 claimed = READ_ONCE(attachment->arena.control->erase_confirmed);

		if (claimed - attachment->erase_confirmed <=
		    attachment->erase_requested - attachment->erase_confirmed)
			attachment->erase_confirmed = claimed;
	}
	confirmed = (s32)(attachment->erase_confirmed - ticket) >= 0;
	spin_unlock_bh(&attachment->keys.lock);
	return confirmed;
}

/* Returns when the arena and the GPU are clean, or when the attachment has been torn down. */
static void erase(struct gpucrypt_attachment *attachment)
{
	unsigned long deadline = jiffies + gpucrypt_timeout();
	u32 ticket = request_erasure(attachment);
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
	erase(container_of(work, struct gpucrypt_attachment, erase_work));
}

/* A transform can be freed from a callback: AF_ALG's asynchronous requests do that. */
static bool may_wait(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		return preemptible() && !rcu_preempt_depth();
	return !in_interrupt() && !irqs_disabled();
}

static void forget_in(unsigned int index, const struct gpucrypt_key *key)
{
	struct gpucrypt_attachment *attachment;

	if (may_wait()) {
		attachment = gpucrypt_workers_get(index);
		if (!attachment)
			return;
		gpucrypt_keys_erase(&attachment->keys, key, key->slots[index]);
		erase(attachment);
		gpucrypt_attachment_put(attachment);
		return;
	}
	rcu_read_lock();
	attachment = gpucrypt_workers_peek(index);
	if (attachment) {
		gpucrypt_keys_erase(&attachment->keys, key, key->slots[index]);
		queue_work(gpucrypt_chore_wq, &attachment->erase_work);
	}
	rcu_read_unlock();
}

/* Costs nothing for a key that was never offloaded. */
void gpucrypt_erasure_forget(struct gpucrypt_key *key)
{
	unsigned int i;

	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++)
		if (key->slots[i])
			forget_in(i, key);
	memzero_explicit(key, sizeof(*key));
}

void gpucrypt_erasure_note_end(struct gpucrypt_attachment *attachment)
{
	bool occupied = gpucrypt_keys_close(&attachment->keys);

	spin_lock_bh(&attachment->keys.lock);
	/* Until it is proven, a worker has seen only the probe's keys. */
	attachment->left_keys = READ_ONCE(attachment->proven) &&
				(occupied || work_pending(&attachment->erase_work) ||
				 attachment->erase_confirmed != attachment->erase_requested);
	if (attachment->left_keys)
		atomic_inc(&unconfirmed);
	spin_unlock_bh(&attachment->keys.lock);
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
