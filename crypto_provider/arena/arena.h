/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the module shares with workers: arenas, their rings and keys, and how those are erased.
 * An attachment is one worker with its arena, from the attach ioctl to its end.
 */
#ifndef GPUCRYPT_ARENA_H
#define GPUCRYPT_ARENA_H

#include <linux/completion.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "arena/message.h"
#include "common/common.h"

#define GPUCRYPT_MAX_WORKERS 16

/* Inside the module, each named service has an operation of its own, after the ciphers'. */
#define GPUCRYPT_MAX_SERVICES	8
#define GPUCRYPT_ALL_OPS	(GPUCRYPT_OP_COUNT + GPUCRYPT_MAX_SERVICES)

/* It exists while a caller or a worker uses it, and while it is in quarantine. */
struct gpucrypt_named_service {
	struct gpucrypt_service_id id;
	enum gpucrypt_op op;
	struct gpucrypt_stats __percpu *stats;	/* apart from the ciphers'; NULL if unused */
	unsigned int holders[2];		/* callers and workers */
	bool quarantined;
};

/* memory.c */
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
enum gpucrypt_key_owner {
	GPUCRYPT_KEY_OF_CALLER,	/* such as a file or a socket */
	GPUCRYPT_KEY_OF_DISK,	/* its erasure waits for a reset */
	GPUCRYPT_KEY_PUBLIC,	/* no secret, so it needs no reset */
};

struct gpucrypt_key {
	u64 id;		/* never reused; zero without a key */
	bool is_public;
	u64 sum;	/* of its bytes, as checksum.h has it */
	unsigned int length;
	/* For each worker, one more than the slot that last held it; zero if none ever did. */
	u16 slots[GPUCRYPT_MAX_WORKERS];
	/* For each worker, the last GPU context that the key was sent to. */
	u32 contexts[GPUCRYPT_MAX_WORKERS];
	u8 bytes[GPUCRYPT_MAX_KEY];
};

struct gpucrypt_slot_state {
	atomic_t users;		/* rings that use it; -1 while it gets another key */
	u32 generation;
	u64 key_id;
	bool recent;
	/* Only for a caller's key: the last context that it was sent to, and when. */
	u32 context;
	unsigned long sent_at;
} ____cacheline_aligned;

struct gpucrypt_keys {
	struct gpucrypt_slot_state *states;
	struct gpucrypt_key_slot *slots;	/* in the arena */
	unsigned int count;

	/* For the contents of slots, and what follows. A key may be freed with interrupts off. */
	spinlock_t lock;
	unsigned int hand;
	u32 generation;
	u32 dropped_context;	/* the latest context that saw a caller's key which was evicted */
	bool closed;
};

void gpucrypt_keys_set(struct gpucrypt_key *key, const u8 *bytes, unsigned int length);

int gpucrypt_keys_init(struct gpucrypt_keys *keys, const struct gpucrypt_arena *arena);
bool gpucrypt_keys_close(struct gpucrypt_keys *keys);
struct gpucrypt_slot_state *gpucrypt_keys_get(struct gpucrypt_keys *keys,
					      const struct gpucrypt_key *key, u16 *hint);
void gpucrypt_keys_erase(struct gpucrypt_keys *keys, const struct gpucrypt_key *key, u16 hint);
bool gpucrypt_keys_drop_idle(struct gpucrypt_keys *keys, unsigned long linger);

/* rings.c */
struct gpucrypt_attachment;

/* The part of a bio that a ring is lent for. These are sector numbers, and so count rows. */
struct gpucrypt_window {
	sector_t start;		/* is the first row of the cell @first_cell */
	sector_t sent;		/* the first that is not in a cell */
	sector_t limit;		/* the first that cannot be sent */
	sector_t next;		/* the first that has not been asked for */
	sector_t end;		/* of the bio; zero if the ring is lent for a message */
	u32 first_cell;
	u32 used;		/* bytes of results */
	u32 wasted;		/* bytes that were sent in vain */
	u32 sector_bytes;
	u32 iv_rule;
	u64 iv_at_end;		/* the number that this rule gives for @end */
	unsigned long asked_at;
};

/* Cells in flight are all for one key. A ring gets another only once it is empty. */
struct gpucrypt_ring {
	spinlock_t lock;	/* for the rest, and the ring's part of the arena */
	bool lent;
	struct gpucrypt_attachment *attachment;
	struct gpucrypt_cells cells;
	struct gpucrypt_window window;
	struct gpucrypt_slot_state *slot;	/* of the key, while the ring is lent or not empty */
	u64 key_id;
	u64 loans;		/* how often it has been lent */
	u32 first_of_loan;	/* the present loan's first cell */
	u32 wiped;		/* the cells before this one have been wiped, or used again */
	unsigned long moved_at;	/* when the head last moved, or the ring ceased to be empty */
	u64 sample_dice;
	u64 finished;		/* requests that have had a result */
	u64 auto_served;		/* of those, under offload=auto */
	u8 input[GPUCRYPT_PAGE] ____cacheline_aligned;	/* of the request that is being answered */
} ____cacheline_aligned;

/* With one CPU a spinlock is no lock, and trying it always succeeds. So softirqs must wait. */
static inline void gpucrypt_ring_lock(struct gpucrypt_ring *ring)
{
	if (!IS_ENABLED(CONFIG_SMP))
		local_bh_disable();
	spin_lock(&ring->lock);
}

/* Softirq may only try the lock, never wait for it. */
static inline bool gpucrypt_ring_try(struct gpucrypt_ring *ring)
{
	if (IS_ENABLED(CONFIG_SMP))
		return spin_trylock(&ring->lock);
	gpucrypt_ring_lock(ring);
	return true;
}

static inline void gpucrypt_ring_unlock(struct gpucrypt_ring *ring)
{
	spin_unlock(&ring->lock);
	if (!IS_ENABLED(CONFIG_SMP))
		local_bh_enable();
}

int gpucrypt_rings_alloc(struct gpucrypt_attachment *attachment);
void gpucrypt_rings_start(struct gpucrypt_attachment *attachment);
void gpucrypt_rings_stop(struct gpucrypt_attachment *attachment);
void gpucrypt_rings_tend(struct work_struct *work);

struct gpucrypt_ring *gpucrypt_ring_find(struct gpucrypt_ring *first, unsigned int tries);
enum gpucrypt_stat gpucrypt_ring_lend(struct gpucrypt_ring *ring, struct gpucrypt_key *key,
				      enum gpucrypt_op op);
enum gpucrypt_stat gpucrypt_ring_prepare(struct gpucrypt_ring *ring, struct gpucrypt_key *key,
					 enum gpucrypt_key_owner owner);
void gpucrypt_ring_give_back(struct gpucrypt_ring *ring);
bool gpucrypt_ring_scrub(struct gpucrypt_ring *ring);

/* attachment.c */
struct gpucrypt_attachment {
	struct kref refs;
	u64 id;
	unsigned int index;	/* in the table of workers */
	pid_t pid;
	int numa_node;
	u64 algorithms;		/* a GPUCRYPT_ALGORITHM_BIT() for each that it serves */
	/* Set if it serves this instead of ciphers. The ciphers' counters and files then omit it. */
	struct gpucrypt_named_service *service;
	atomic_t checks_passed;		/* by that service's results */
	char engine[sizeof_field(struct gpucrypt_attach, engine)];
	char device[sizeof_field(struct gpucrypt_attach, device)];
	char uuid[GPUCRYPT_UUID_BYTES];

	struct gpucrypt_arena arena;
	struct gpucrypt_keys keys;
	struct gpucrypt_ring *rings;
	struct gpucrypt_note *notes;	/* each ring has a part */

	bool proven;		/* it has passed the probe */
	atomic_t end;		/* an enum gpucrypt_end, set once */
	struct completion torn_down;

	u32 woken;
	atomic_t unread;	/* the worker has an event to read */
	wait_queue_head_t *readers;

	/* A worker's GPU contexts have rising numbers, which no two workers share. See reset.c. */
	bool resetting;
	u32 context;		/* the present one; it changes only while no cell is sent */
	u32 destroyed_context;	/* the last that is gone */

	/* Under keys.lock. */
	u32 doomed_context;	/* the latest that saw a key which has been erased since */
	bool reset_is_urgent;
	u32 erase_requested;
	u32 erase_confirmed;
	bool left_keys;		/* it ended with keys that the GPU may still hold */

	struct work_struct probe_work;
	struct work_struct erase_work;
	struct delayed_work tend_work;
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

/* Under RCU, for an attachment that gpucrypt_workers_route() has found. */
static inline bool gpucrypt_attachment_is_crowded(const struct gpucrypt_attachment *attachment)
{
	return READ_ONCE(attachment->arena.control->crowded);
}

void gpucrypt_attachment_warm_up(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_notify(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_kick(struct gpucrypt_attachment *attachment);
void gpucrypt_attachment_end(struct gpucrypt_attachment *attachment, enum gpucrypt_end reason);
void gpucrypt_attachment_put(struct gpucrypt_attachment *attachment);
struct gpucrypt_attachment *gpucrypt_attachment_new(void);

/* erasure.c */
enum gpucrypt_key_end {
	GPUCRYPT_KEY_REPLACED,
	GPUCRYPT_KEY_FREED,
};

void gpucrypt_erasure_forget(struct gpucrypt_key *key, enum gpucrypt_key_owner owner,
			     enum gpucrypt_key_end end);
unsigned long gpucrypt_erasure_request(const struct gpucrypt_key *key);
bool gpucrypt_erasure_of_idle_keys(struct gpucrypt_attachment *attachment);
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
	struct gpucrypt_ring __rcu *rings[GPUCRYPT_ALL_OPS];
};

DECLARE_PER_CPU(struct gpucrypt_routes, gpucrypt_routes);

/* Any ring will do, so it does not matter if the task has moved since. */
static inline struct gpucrypt_ring __rcu **gpucrypt_workers_route_of(enum gpucrypt_op op)
{
	return &raw_cpu_ptr(&gpucrypt_routes)->rings[op];
}

static inline bool gpucrypt_workers_serve(enum gpucrypt_op op)
{
	return rcu_access_pointer(*gpucrypt_workers_route_of(op));
}

/* Under RCU. Returns the ring for this CPU to try first, or NULL. */
static inline struct gpucrypt_ring *gpucrypt_workers_route(enum gpucrypt_op op)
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
void gpucrypt_workers_pause(int change);
bool gpucrypt_workers_are_paused(void);

/* quarantine.c */
struct device;

void gpucrypt_quarantine_announce_on(struct device *device);
bool gpucrypt_quarantine_bars(const struct gpucrypt_attachment *attachment);
void gpucrypt_quarantine_blame(struct gpucrypt_attachment *attachment, enum gpucrypt_check check,
			       enum gpucrypt_op op, dev_t volume);
int gpucrypt_quarantine_set(const struct gpucrypt_finding *finding);
void gpucrypt_quarantine_lift(void);
bool gpucrypt_quarantine_was_lifted(void);
bool gpucrypt_quarantine_any(void);
int gpucrypt_quarantine_show(char *text);

#endif /* GPUCRYPT_ARENA_H */
