/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_VERIFY_H
#define GPUCRYPT_VERIFY_H

#include "job.h"

int gpucrypt_verify_init(void);
void gpucrypt_verify_exit(void);

bool gpucrypt_verify_reserve(struct gpucrypt_job *job, u64 attachment_id);
void gpucrypt_verify_copy_in(struct gpucrypt_job *job, u8 *data);
void gpucrypt_verify_keep_result(struct gpucrypt_job *job, const u8 *result);
void gpucrypt_verify_finish(struct gpucrypt_job *job);
void gpucrypt_verify_release(struct gpucrypt_job *job);

static inline bool gpucrypt_verify_sampled(const struct gpucrypt_job *job)
{
	return job->sample >= 0;
}

#endif /* GPUCRYPT_VERIFY_H */
