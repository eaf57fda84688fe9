// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Requests on the kernel's own fastest CPU cipher. */
#include "../core/compat.h"
#include "fallback.h"

/*
 * AES-NI is flagged asynchronous on some kernels, so that flag cannot be masked.
 * These keep out our own drivers and other accelerators.
 */
struct crypto_skcipher *gpucrypt_fallback_alloc(const char *name)
{
	return crypto_alloc_skcipher(name, 0, CRYPTO_ALG_NEED_FALLBACK |
				     CRYPTO_ALG_ALLOCATES_MEMORY | CRYPTO_ALG_KERN_DRIVER_ONLY);
}

/* This also passes on the -EINPROGRESS that tells of leaving the backlog. */
static void forward_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	skcipher_request_complete(gpucrypt_callback_data(arg), err);
}

int gpucrypt_fallback_forward(struct skcipher_request *req, bool decrypt)
{
	const struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	struct skcipher_request *inner = &gpucrypt_request_in(req)->inner;

	skcipher_request_set_tfm(inner, tfm->fallback);
	skcipher_request_set_callback(inner, req->base.flags, forward_done, req);
	skcipher_request_set_crypt(inner, req->src, req->dst, req->cryptlen, req->iv);
	return decrypt ? crypto_skcipher_decrypt(inner) : crypto_skcipher_encrypt(inner);
}

/* A result in the job's own destination is the caller's, and so is the IV that comes with it. */
static void finish_job(struct gpucrypt_request *r, int err)
{
	const struct gpucrypt_tfm *tfm = gpucrypt_tfm_of(&r->job);
	bool changes_iv = tfm->mode == GPUCRYPT_XTS ? !!tfm->tweak : tfm->mode != GPUCRYPT_ECB;

	if (!err && changes_iv && r->inner.dst == r->job.dst)
		memcpy(r->outer->iv, r->iv, sizeof(r->iv));
	r->job.err = err;
	r->after_fallback(&r->job);
}

/* The job's caller has had -EINPROGRESS already, and so must hear nothing of a backlog. */
static void job_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	if (err != -EINPROGRESS)
		finish_job(gpucrypt_callback_data(arg), err);
}

/* @next may run in softirq. */
void gpucrypt_fallback_run_job(struct gpucrypt_job *job, struct scatterlist *src,
			       struct scatterlist *dst, gpucrypt_step_t next)
{
	struct gpucrypt_request *r = gpucrypt_request_of(job);
	int err;

	r->after_fallback = next;
	memcpy(r->iv, job->parameters, sizeof(r->iv));
	skcipher_request_set_tfm(&r->inner, gpucrypt_tfm_of(job)->fallback);
	skcipher_request_set_callback(&r->inner,
				      CRYPTO_TFM_REQ_MAY_BACKLOG | CRYPTO_TFM_REQ_MAY_SLEEP,
				      job_done, r);
	skcipher_request_set_crypt(&r->inner, src, dst, job->transfer.length, r->iv);
	err = job->writes ? crypto_skcipher_encrypt(&r->inner) : crypto_skcipher_decrypt(&r->inner);
	if (err != -EINPROGRESS && err != -EBUSY)
		finish_job(r, err);
}
