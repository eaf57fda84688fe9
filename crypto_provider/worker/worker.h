/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How a worker comes, proves itself and goes. */
#ifndef GPUCRYPT_WORKER_H
#define GPUCRYPT_WORKER_H

#include "arena/arena.h"

/* attach.c */
struct gpucrypt_attachment *gpucrypt_attachment_open(const struct gpucrypt_attach *request,
						     wait_queue_head_t *readers);
void gpucrypt_attachment_close(struct gpucrypt_attachment *attachment, bool engine_stopped);

/* probe.c */
int gpucrypt_probe(struct gpucrypt_attachment *attachment);

#endif /* GPUCRYPT_WORKER_H */
