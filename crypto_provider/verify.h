/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_VERIFY_H
#define GPUCRYPT_VERIFY_H

#include "request.h"

int gpucrypt_verify_init(void);
void gpucrypt_verify_exit(void);

bool gpucrypt_verify_reserve(struct gpucrypt_request *r);
void gpucrypt_verify_copy_in(struct gpucrypt_request *r, u8 *data);
void gpucrypt_verify_keep_result(struct gpucrypt_request *r, const u8 *result);
void gpucrypt_verify_finish(struct gpucrypt_request *r);
void gpucrypt_verify_release(struct gpucrypt_request *r);

static inline bool gpucrypt_verify_sampled(const struct gpucrypt_request *r)
{
	return r->sample >= 0;
}

#endif /* GPUCRYPT_VERIFY_H */
