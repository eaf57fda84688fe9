/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An attachment is one worker with its arena, from the attach ioctl to its end. */
#ifndef GPUCRYPT_ATTACHMENT_H
#define GPUCRYPT_ATTACHMENT_H

#include <linux/completion.h>
#include <linux/kref.h>
#include <linux/wait.h>

#include "arena.h"
#include "directory.h"
#include "keys.h"

struct gpucrypt_queue;

struct gpucrypt_attachment {
	struct kref refs;
	u64 id;
	unsigned int index;	/* in the table of workers */
	pid_t pid;
	int numa_node;
	u64 algorithms;		/* the feature bits of those that it serves */
	struct gpucrypt_entry *service;	/* its named service, if any, until it is closed */
	atomic_t checks_passed;		/* by that service's results */
	char engine[sizeof_field(struct gpucrypt_attach, engine)];
	char device[sizeof_field(struct gpucrypt_attach, device)];

	struct gpucrypt_arena arena;
	struct gpucrypt_keys keys;
	struct gpucrypt_queue *queues;
	/* Each queue has a part of these. */
	struct gpucrypt_slot *slots;
	struct gpucrypt_key_hold *holds;

	bool proven;		/* it has passed the probe */
	atomic_t end;		/* an enum gpucrypt_end, set once */
	struct completion torn_down;

	unsigned long late_at;	/* when a result last came very late, in jiffies */
	u32 woken;
	atomic_t unread;	/* the worker has an event to read */
	wait_queue_head_t *readers;

	/* Under keys.lock. */
	u32 erase_requested;
	u32 erase_confirmed;
	bool left_keys;		/* it ended with keys that the GPU may still hold */

	struct work_struct probe_work;
	struct work_struct erase_work;
	struct work_struct end_work;
};

static inline bool gpucrypt_attachment_ended(const struct gpucrypt_attachment *attachment)
{
	return atomic_read(&attachment->end) != GPUCRYPT_END_NONE;
}

static inline enum gpucrypt_state
gpucrypt_attachment_state(const struct gpucrypt_attachment *attachment)
{
	if (gpucrypt_attachment_ended(attachment))
		return GPUCRYPT_STATE_ENDED;
	return READ_ONCE(attachment->proven) ? GPUCRYPT_STATE_SERVING : GPUCRYPT_STATE_PROBING;
}

static inline bool gpucrypt_attachment_offers(const struct gpucrypt_attachment *attachment,
					      enum gpucrypt_op op)
{
	if (op >= GPUCRYPT_OP_COUNT)
		return attachment->service && attachment->service->op == op;
	return attachment->algorithms & gpucrypt_op_row(op)->feature;
}

/* Such a worker has only a service of its own. What is said of gpucrypt's workers leaves it out. */
static inline bool gpucrypt_attachment_is_third_party(const struct gpucrypt_attachment *attachment)
{
	return !attachment->algorithms;
}

void gpucrypt_attachment_notify(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_kick(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_end(struct gpucrypt_attachment *attachment, enum gpucrypt_end reason);
void gpucrypt_attachment_put(struct gpucrypt_attachment *attachment);

#endif /* GPUCRYPT_ATTACHMENT_H */
