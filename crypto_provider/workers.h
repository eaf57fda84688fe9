/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The table of attachments, and which queue each CPU uses. */
#ifndef GPUCRYPT_WORKERS_H
#define GPUCRYPT_WORKERS_H

#include "attachment.h"

int gpucrypt_workers_init(void);
void gpucrypt_workers_exit(void);

int gpucrypt_workers_may_add(const struct gpucrypt_attachment *attachment);
int gpucrypt_workers_add(struct gpucrypt_attachment *attachment);
void gpucrypt_workers_admit(struct gpucrypt_attachment *attachment);
void gpucrypt_workers_note_end(enum gpucrypt_end reason);
void gpucrypt_workers_remove(struct gpucrypt_attachment *attachment);

/* Under RCU. Both may return NULL. */
struct gpucrypt_queue *gpucrypt_workers_route(void);
struct gpucrypt_attachment *gpucrypt_workers_peek(unsigned int index);

struct gpucrypt_attachment *gpucrypt_workers_get(unsigned int index);
enum gpucrypt_end gpucrypt_workers_last_end(void);

void gpucrypt_workers_distrust(u64 id);
bool gpucrypt_workers_quarantined(void);
void gpucrypt_workers_lift_quarantine(void);

#endif /* GPUCRYPT_WORKERS_H */
