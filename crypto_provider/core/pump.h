/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_PUMP_H
#define GPUCRYPT_PUMP_H

#include "queue.h"

void gpucrypt_pump(struct gpucrypt_queue *queue);
void gpucrypt_pump_if_free(struct gpucrypt_queue *queue, bool collecting);
void gpucrypt_pump_replay(struct gpucrypt_queue *queue);

#endif /* GPUCRYPT_PUMP_H */
