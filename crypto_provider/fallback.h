/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_FALLBACK_H
#define GPUCRYPT_FALLBACK_H

#include "request.h"

struct crypto_skcipher *gpucrypt_fallback_alloc(const char *name);
int gpucrypt_fallback_run(struct gpucrypt_request *r);
void gpucrypt_fallback_rerun(struct gpucrypt_request *r, struct scatterlist *src,
			     struct scatterlist *dst, void (*next)(struct gpucrypt_request *r));
void gpucrypt_fallback_deliver(struct gpucrypt_request *r);
void gpucrypt_fallback_replay(struct gpucrypt_request *r);

#endif /* GPUCRYPT_FALLBACK_H */
