/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_SUBMIT_H
#define GPUCRYPT_SUBMIT_H

#include "queue.h"

enum gpucrypt_stat gpucrypt_submit(struct gpucrypt_queue *queue, struct gpucrypt_job *job);
unsigned int gpucrypt_submit_batch(struct gpucrypt_queue *queue, struct gpucrypt_job **jobs,
				   unsigned int count);
struct gpucrypt_queue *gpucrypt_submit_spread(struct gpucrypt_queue *home);

#endif /* GPUCRYPT_SUBMIT_H */
