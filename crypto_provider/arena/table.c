// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of attachments, and which ring each CPU tries first for each operation. */
#include <linux/suspend.h>
#include <linux/topology.h>

#include "arena/arena.h"

DEFINE_PER_CPU(struct gpucrypt_routes, gpucrypt_routes);

static DEFINE_SPINLOCK(table_lock);
static struct gpucrypt_attachment __rcu *table[GPUCRYPT_MAX_WORKERS];
static u64 last_id;
static enum gpucrypt_end last_end;
static time64_t last_timeout = -1;
static int pauses;
static bool suspending;

static struct gpucrypt_attachment *entry(unsigned int index)
{
	return rcu_dereference_protected(table[index], lockdep_is_held(&table_lock));
}

/* A worker on the CPU's own node if there is one, and among those the least used so far. */
static struct gpucrypt_attachment *choose(int cpu, enum gpucrypt_op op, const unsigned int *cpus_served)
{
	struct gpucrypt_attachment *best = NULL;
	unsigned int i, best_score = UINT_MAX;

	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *candidate = entry(i);
		unsigned int score = cpus_served[i];

		if (!candidate || gpucrypt_attachment_state(candidate) != GPUCRYPT_STATE_SERVING ||
		    !gpucrypt_attachment_offers(candidate, op))
			continue;
		if (candidate->numa_node != NUMA_NO_NODE && candidate->numa_node != cpu_to_node(cpu))
			score += nr_cpu_ids;
		if (score < best_score) {
			best = candidate;
			best_score = score;
		}
	}
	return best;
}

static void update_route(enum gpucrypt_op op)
{
	unsigned int cpus_served[GPUCRYPT_MAX_WORKERS] = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		struct gpucrypt_attachment *chosen = choose(cpu, op, cpus_served);
		struct gpucrypt_ring *ring = NULL;

		/* Each CPU gets two rings. The second is for a bio that follows late cells. */
		if (chosen)
			ring = &chosen->rings[2 * cpus_served[chosen->index]++ %
					      chosen->arena.geometry.ring_count];
		rcu_assign_pointer(per_cpu_ptr(&gpucrypt_routes, cpu)->rings[op], ring);
	}
}

static void update_routes(void)
{
	int op;

	for (op = 0; op < GPUCRYPT_ALL_OPS; op++)
		update_route(op);
}

struct gpucrypt_attachment *gpucrypt_workers_peek(unsigned int index)
{
	return rcu_dereference(table[index]);
}

struct gpucrypt_attachment *gpucrypt_workers_get(unsigned int index)
{
	struct gpucrypt_attachment *attachment;

	spin_lock_bh(&table_lock);
	attachment = entry(index);
	if (attachment)
		kref_get(&attachment->refs);
	spin_unlock_bh(&table_lock);
	return attachment;
}

static int find_place(const struct gpucrypt_attachment *attachment)
{
	int i, place = -EUSERS;

	/* A worker that names no GPU may have the faulty one. */
	if (gpucrypt_quarantine_bars(attachment) || (!attachment->uuid[0] && gpucrypt_quarantine_any()))
		return -EKEYREJECTED;
	if (suspending || (pauses > 0 && !attachment->service))
		return -EAGAIN;
	for (i = GPUCRYPT_MAX_WORKERS - 1; i >= 0; i--) {
		if (!entry(i))
			place = i;
		else if (entry(i)->arena.first_pfn == attachment->arena.first_pfn)
			return -EBUSY;
	}
	return place;
}

int gpucrypt_workers_may_add(const struct gpucrypt_attachment *attachment)
{
	int place;

	spin_lock_bh(&table_lock);
	place = find_place(attachment);
	spin_unlock_bh(&table_lock);
	return min(place, 0);
}

int gpucrypt_workers_add(struct gpucrypt_attachment *attachment)
{
	int place;

	spin_lock_bh(&table_lock);
	place = find_place(attachment);
	if (place >= 0) {
		attachment->id = ++last_id;
		attachment->index = place;
		gpucrypt_reset_init(attachment);
		rcu_assign_pointer(table[place], attachment);
	}
	spin_unlock_bh(&table_lock);
	return min(place, 0);
}

void gpucrypt_workers_admit(struct gpucrypt_attachment *attachment)
{
	spin_lock_bh(&table_lock);
	WRITE_ONCE(attachment->proven, true);
	update_routes();
	spin_unlock_bh(&table_lock);
}

void gpucrypt_workers_note_end(const struct gpucrypt_attachment *attachment)
{
	enum gpucrypt_end reason = atomic_read(&attachment->end);
	bool late = reason == GPUCRYPT_END_TIMEOUT || reason == GPUCRYPT_END_ERASE_TIMEOUT;

	spin_lock_bh(&table_lock);
	if (attachment->service) {
		if (late)
			this_cpu_inc(attachment->service->stats->values[GPUCRYPT_STAT_TIMEOUTS]);
	} else {
		if (late) {
			gpucrypt_stat_inc(GPUCRYPT_STAT_TIMEOUTS);
			WRITE_ONCE(last_timeout, ktime_get_boottime_seconds());
		}
		WRITE_ONCE(last_end, reason);
	}
	update_routes();
	spin_unlock_bh(&table_lock);
}

/* In seconds since the boot, or negative. */
time64_t gpucrypt_workers_last_timeout(void)
{
	return READ_ONCE(last_timeout);
}

void gpucrypt_workers_remove(struct gpucrypt_attachment *attachment)
{
	spin_lock_bh(&table_lock);
	RCU_INIT_POINTER(table[attachment->index], NULL);
	spin_unlock_bh(&table_lock);
	synchronize_rcu();
}

enum gpucrypt_end gpucrypt_workers_last_end(void)
{
	return READ_ONCE(last_end);
}

/* Ends the attachments of a GPU or a service that has just been put in quarantine. */
void gpucrypt_workers_end_barred(void)
{
	unsigned int i;

	spin_lock_bh(&table_lock);
	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++)
		if (entry(i) && gpucrypt_quarantine_bars(entry(i)))
			gpucrypt_attachment_end(entry(i), GPUCRYPT_END_WRONG_RESULT);
	spin_unlock_bh(&table_lock);
}

/* Counts a pause that begins, with 1, or ends, with -1. */
void gpucrypt_workers_pause(int change)
{
	unsigned int i;

	spin_lock_bh(&table_lock);
	WRITE_ONCE(pauses, pauses + change);
	for (i = 0; i < GPUCRYPT_MAX_WORKERS && pauses > 0; i++)
		if (entry(i) && !entry(i)->service)
			gpucrypt_attachment_end(entry(i), GPUCRYPT_END_PAUSED);
	spin_unlock_bh(&table_lock);
}

bool gpucrypt_workers_are_paused(void)
{
	return READ_ONCE(pauses) > 0;
}

static void set_suspending(bool value)
{
	spin_lock_bh(&table_lock);
	suspending = value;
	spin_unlock_bh(&table_lock);
}

static void end_all(void)
{
	unsigned int i;

	for (i = 0; i < GPUCRYPT_MAX_WORKERS; i++) {
		struct gpucrypt_attachment *attachment = gpucrypt_workers_get(i);

		if (!attachment)
			continue;
		gpucrypt_attachment_end(attachment, GPUCRYPT_END_SUSPEND);
		wait_for_completion(&attachment->torn_down);
		gpucrypt_attachment_put(attachment);
	}
}

/* Workers freeze with all other tasks, and a hibernation image is written after that. */
static int power_event(struct notifier_block *notifier, unsigned long event, void *unused)
{
	switch (event) {
	case PM_SUSPEND_PREPARE:
	case PM_HIBERNATION_PREPARE:
	case PM_RESTORE_PREPARE:
		set_suspending(true);
		end_all();
		return NOTIFY_OK;
	case PM_POST_SUSPEND:
	case PM_POST_HIBERNATION:
	case PM_POST_RESTORE:
		set_suspending(false);
		return NOTIFY_OK;
	}
	return NOTIFY_DONE;
}

/* Before NVIDIA's driver, whose notifier has priority zero and stops the GPU. */
static struct notifier_block power_notifier = { .notifier_call = power_event, .priority = 1 };

int gpucrypt_workers_init(void)
{
	return register_pm_notifier(&power_notifier);
}

void gpucrypt_workers_exit(void)
{
	unregister_pm_notifier(&power_notifier);
}
