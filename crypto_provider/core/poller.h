/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_POLLER_H
#define GPUCRYPT_POLLER_H

#include "queue.h"

void gpucrypt_poller_init(struct gpucrypt_queue *queue);
void gpucrypt_poller_start(struct gpucrypt_queue *queue);

#endif /* GPUCRYPT_POLLER_H */
