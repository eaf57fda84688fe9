/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_RAID_TASKS_H
#define GPUCRYPT_RAID_TASKS_H

#include "../include/gpucrypt_service.h"
#include "sums.h"

/* So many blocks of 4 KiB fit in a task, with their coefficients and two sums. */
#define GPUCRYPT_TASK_BLOCKS	61U
#define GPUCRYPT_TASK_BLOCK	4096U

/* What a task's lists point to, apart from md's pages. */
struct gpucrypt_task_space {
	struct scatterlist input[GPUCRYPT_TASK_BLOCKS + 1];
	struct scatterlist output[2];
};

extern const struct gpucrypt_service_type gpucrypt_parity_type;

void gpucrypt_task_space_init(struct gpucrypt_task_space *space);
bool gpucrypt_task_fits(const struct gpucrypt_parity *shape);
void gpucrypt_task_describe(struct gpucrypt_task *task, struct gpucrypt_task_space *space,
			    const struct gpucrypt_sums *sums);

#endif /* GPUCRYPT_RAID_TASKS_H */
