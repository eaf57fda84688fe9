/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An attachment is one worker with its arena, from the attach ioctl to its end. */
#ifndef GPUCRYPT_WORKER_H
#define GPUCRYPT_WORKER_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "service/service.h"

/* arena.c */
struct gpucrypt_arena {
	u8 *base;
	struct gpucrypt_control *control;	/* the same address */
	struct gpucrypt_geometry geometry;
	struct gpucrypt_layout layout;
	unsigned long first_pfn;

	/* One of these backs it. */
	struct page **pages;
	struct pci_dev *device;

	/* A device can be unplugged. */
	struct completion settled;	/* the attach has set @revoke, or has failed */
	void (*revoke)(struct gpucrypt_arena *arena);
	struct mutex map_lock;		/* keeps @base mapped during a wipe */
};

void gpucrypt_arena_wipe(struct gpucrypt_arena *arena);
int gpucrypt_arena_map(struct gpucrypt_arena *arena, const struct gpucrypt_attach *request);
void gpucrypt_arena_guard(struct gpucrypt_arena *arena, void (*revoke)(struct gpucrypt_arena *));
void gpucrypt_arena_unmap(struct gpucrypt_arena *arena);

/* ivshmem.c */
int gpucrypt_ivshmem_register(void);
void gpucrypt_ivshmem_unregister(void);
int gpucrypt_ivshmem_map(struct gpucrypt_arena *arena, u64 address);
void gpucrypt_ivshmem_unmap(struct gpucrypt_arena *arena);

/* keys.c */
struct gpucrypt_slot_state;

struct gpucrypt_keys {
	struct gpucrypt_slot_state *states;
	struct gpucrypt_key_slot *slots;	/* in the arena */
	unsigned int count;

	/* For the contents of slots, and what follows. A key may be freed with interrupts off. */
	spinlock_t lock;
	unsigned int hand;
	u32 generation;
	bool closed;
};

/* One queue's use of one slot. The count that all CPUs share has one for all its jobs. */
struct gpucrypt_key_hold {
	u64 key_id;
	u32 generation;
	u32 jobs;
};

void gpucrypt_keys_set(struct gpucrypt_key *key, const u8 *bytes, unsigned int length);

int gpucrypt_keys_init(struct gpucrypt_keys *keys, const struct gpucrypt_arena *arena);
void gpucrypt_keys_free(struct gpucrypt_keys *keys);
bool gpucrypt_keys_close(struct gpucrypt_keys *keys);

int gpucrypt_keys_get(struct gpucrypt_keys *keys, struct gpucrypt_key_hold *holds,
		      const struct gpucrypt_key *key, u16 *hint);
void gpucrypt_keys_put(struct gpucrypt_keys *keys, struct gpucrypt_key_hold *holds,
		       unsigned int slot);
bool gpucrypt_keys_in_use(struct gpucrypt_keys *keys, u64 key_id, u16 hint);
void gpucrypt_keys_erase(struct gpucrypt_keys *keys, const struct gpucrypt_key *key, u16 hint);

/* attachment.c */
struct gpucrypt_queue;

struct gpucrypt_attachment {
	struct kref refs;
	u64 id;
	unsigned int index;	/* in the table of workers */
	pid_t pid;
	int numa_node;
	u64 algorithms;		/* a GPUCRYPT_ALGORITHM_BIT() for each that it serves */
	/* In their place, until it is closed. Then the ciphers' counters and files leave it out. */
	struct gpucrypt_named_service *service;
	atomic_t checks_passed;		/* by that service's results */
	char engine[sizeof_field(struct gpucrypt_attach, engine)];
	char device[sizeof_field(struct gpucrypt_attach, device)];
	char uuid[GPUCRYPT_UUID_BYTES];

	struct gpucrypt_arena arena;
	struct gpucrypt_keys keys;
	struct gpucrypt_queue *queues;
	/* Each queue has a part of these. */
	struct gpucrypt_slot *slots;
	struct gpucrypt_key_hold *holds;
	u8 *scratch;

	bool proven;		/* it has passed the probe */
	atomic_t end;		/* an enum gpucrypt_end, set once */
	struct completion torn_down;

	u32 woken;
	atomic_t unread;	/* the worker has an event to read */
	wait_queue_head_t *readers;

	/* A worker's GPU contexts have rising numbers, which no two workers share. See reset.c. */
	bool resetting;
	u32 context;		/* the present one; it changes only while no job is sent */
	u32 destroyed_context;	/* the last that is gone */

	/* Under keys.lock. */
	u32 doomed_context;	/* the last that was sent a key which has been erased since */
	bool reset_is_urgent;
	u32 erase_requested;
	u32 erase_confirmed;
	bool left_keys;		/* it ended with keys that the GPU may still hold */

	struct work_struct probe_work;
	struct work_struct erase_work;
	struct delayed_work reset_work;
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
	return attachment->algorithms & gpucrypt_op_row(op)->algorithm_bit;
}

static inline bool gpucrypt_attachment_is_resetting(const struct gpucrypt_attachment *attachment)
{
	/* After a reset, the new context's number. Pairs with reset(). */
	return smp_load_acquire(&attachment->resetting);
}

/* Under RCU, for one that a route leads to. */
static inline bool gpucrypt_attachment_is_crowded(const struct gpucrypt_attachment *attachment)
{
	return READ_ONCE(attachment->arena.control->crowded);
}

void gpucrypt_attachment_warm_up(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_notify(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_kick(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_end(struct gpucrypt_attachment *attachment, enum gpucrypt_end reason);
void gpucrypt_attachment_put(struct gpucrypt_attachment *attachment);
struct gpucrypt_attachment *gpucrypt_attachment_open(const struct gpucrypt_attach *request,
						     wait_queue_head_t *readers);
void gpucrypt_attachment_close(struct gpucrypt_attachment *attachment, bool engine_stopped);

/* erasure.c */
enum gpucrypt_key_end {
	GPUCRYPT_KEY_REPLACED,
	GPUCRYPT_KEY_FREED,
};

void gpucrypt_erasure_forget(struct gpucrypt_client *client, enum gpucrypt_key_end end);
unsigned long gpucrypt_erasure_withdraw(const struct gpucrypt_key *key);
void gpucrypt_erasure_finish(unsigned long holders, bool thorough);
void gpucrypt_erasure_work(struct work_struct *work);
void gpucrypt_erasure_note_end(struct gpucrypt_attachment *attachment);
void gpucrypt_erasure_note_stopped(struct gpucrypt_attachment *attachment);
unsigned int gpucrypt_erasure_unconfirmed(void);

/* reset.c */
void gpucrypt_reset_init(struct gpucrypt_attachment *attachment);
void gpucrypt_reset_schedule(struct gpucrypt_attachment *attachment);
void gpucrypt_reset_await(struct gpucrypt_attachment *attachment, u32 context,
			  unsigned long deadline);

static inline bool gpucrypt_reset_covers(const struct gpucrypt_attachment *attachment, u32 context)
{
	return READ_ONCE(attachment->destroyed_context) >= context;
}

static inline bool gpucrypt_reset_is_owed(const struct gpucrypt_attachment *attachment)
{
	return !gpucrypt_reset_covers(attachment, READ_ONCE(attachment->doomed_context));
}

static inline unsigned long gpucrypt_reset_timeout(void)
{
	return msecs_to_jiffies(READ_ONCE(gpucrypt_params.reset_timeout_ms));
}

/* table.c */
struct gpucrypt_routes {
	struct gpucrypt_queue __rcu *queues[GPUCRYPT_ALL_OPS];
};

DECLARE_PER_CPU(struct gpucrypt_routes, gpucrypt_routes);

/* Any queue will do, so it does not matter if the task has moved since. */
static inline struct gpucrypt_queue __rcu **gpucrypt_workers_route_of(enum gpucrypt_op op)
{
	return &raw_cpu_ptr(&gpucrypt_routes)->queues[op];
}

static inline bool gpucrypt_workers_serve(enum gpucrypt_op op)
{
	return rcu_access_pointer(*gpucrypt_workers_route_of(op));
}

/* Under RCU. It may return NULL. */
static inline struct gpucrypt_queue *gpucrypt_workers_route(enum gpucrypt_op op)
{
	return rcu_dereference(*gpucrypt_workers_route_of(op));
}

int gpucrypt_workers_init(void);
void gpucrypt_workers_exit(void);

int gpucrypt_workers_may_add(const struct gpucrypt_attachment *attachment);
int gpucrypt_workers_add(struct gpucrypt_attachment *attachment);
void gpucrypt_workers_admit(struct gpucrypt_attachment *attachment);
void gpucrypt_workers_note_end(const struct gpucrypt_attachment *attachment);
void gpucrypt_workers_remove(struct gpucrypt_attachment *attachment);

/* Under RCU. It may return NULL. */
struct gpucrypt_attachment *gpucrypt_workers_peek(unsigned int index);

struct gpucrypt_attachment *gpucrypt_workers_get(unsigned int index);
enum gpucrypt_end gpucrypt_workers_last_end(void);
time64_t gpucrypt_workers_last_timeout(void);

void gpucrypt_workers_end_barred(void);

/* quarantine.c */
struct device;

void gpucrypt_quarantine_announce_on(struct device *device);
bool gpucrypt_quarantine_bars(const struct gpucrypt_attachment *attachment);
void gpucrypt_quarantine_blame(struct gpucrypt_attachment *attachment, enum gpucrypt_check check,
			       const struct gpucrypt_job *job);
int gpucrypt_quarantine_set(const struct gpucrypt_finding *finding);
void gpucrypt_quarantine_lift(void);
bool gpucrypt_quarantine_was_lifted(void);
bool gpucrypt_quarantine_any(void);
int gpucrypt_quarantine_show(char *text);

/* probe.c */
int gpucrypt_probe(struct gpucrypt_attachment *attachment);

#endif /* GPUCRYPT_WORKER_H */
