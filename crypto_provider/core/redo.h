/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Jobs that were accepted for a worker, and that the CPU does after all. */
#ifndef GPUCRYPT_REDO_H
#define GPUCRYPT_REDO_H

#include "job.h"

void gpucrypt_redo_defer(struct gpucrypt_job *job, gpucrypt_step_t next);
void gpucrypt_redo(struct gpucrypt_job *job);
void gpucrypt_redo_lost(struct gpucrypt_job *job);

#endif /* GPUCRYPT_REDO_H */
