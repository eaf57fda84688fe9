/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_FALLBACK_H
#define GPUCRYPT_FALLBACK_H

#include "request.h"

int gpucrypt_fallback_prepare(const struct gpucrypt_alg *alg);
struct crypto_skcipher *gpucrypt_fallback_alloc(const char *name);
int gpucrypt_fallback_forward(struct skcipher_request *req, bool decrypt);
void gpucrypt_fallback_run_job(struct gpucrypt_job *job, struct scatterlist *src,
			       struct scatterlist *dst, gpucrypt_step_t next);

/*
 * For a request that was never offloaded. Returns what its caller is to be told.
 * A synchronous fallback borrows the request itself, whose context is large enough.
 */
static __always_inline int gpucrypt_fallback_run(struct skcipher_request *req,
						 const struct gpucrypt_tfm *tfm, bool decrypt)
{
	struct crypto_tfm *own = req->base.tfm;
	int err;

	if (tfm->fallback_is_async)
		return gpucrypt_fallback_forward(req, decrypt);
	skcipher_request_set_tfm(req, tfm->fallback);
	err = decrypt ? crypto_skcipher_decrypt(req) : crypto_skcipher_encrypt(req);
	req->base.tfm = own;
	return err;
}

#endif /* GPUCRYPT_FALLBACK_H */
