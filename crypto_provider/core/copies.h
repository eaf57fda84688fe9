/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Copies between a job's scatterlists and a ring, for services to use. */
#ifndef GPUCRYPT_COPIES_H
#define GPUCRYPT_COPIES_H

#include "job.h"

void gpucrypt_copies_prefetch_source(const struct gpucrypt_job *job);
void gpucrypt_copies_gather(const struct gpucrypt_job *job, u8 *data);
void gpucrypt_copies_scatter(const struct gpucrypt_job *job, const u8 *result);

/* Call it on the same CPU before any owner is told that its job is done. */
static inline void gpucrypt_copies_finish(void)
{
	/* Non-temporal stores are weakly ordered, and only this flushes them. */
	wmb();
}

#endif /* GPUCRYPT_COPIES_H */
