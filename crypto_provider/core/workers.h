/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The table of attachments, and which queue each CPU uses for each operation. */
#ifndef GPUCRYPT_WORKERS_H
#define GPUCRYPT_WORKERS_H

#include "queue.h"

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

void gpucrypt_workers_distrust(u64 id);
void gpucrypt_workers_blame(u64 id, enum gpucrypt_op op);
void gpucrypt_workers_credit(u64 id);
bool gpucrypt_workers_quarantined(void);
void gpucrypt_workers_lift_quarantine(void);

#endif /* GPUCRYPT_WORKERS_H */
