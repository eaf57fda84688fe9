// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Requests on the kernel's own fastest CPU cipher. */
#include <linux/kmod.h>

#include "compat.h"
#include "skcipher/skcipher.h"

/*
 * AES-NI is flagged asynchronous on some kernels, so that flag cannot be masked.
 * These keep out our own drivers and other accelerators. @mask is CRYPTO_NOLOAD or zero.
 */
struct crypto_skcipher *gpucrypt_fallback_alloc(const char *name, u32 mask)
{
	return crypto_alloc_skcipher(name, 0, mask | CRYPTO_ALG_NEED_FALLBACK |
				     CRYPTO_ALG_ALLOCATES_MEMORY | CRYPTO_ALG_KERN_DRIVER_ONLY);
}

static int instantiate(const char *name, u32 mask)
{
	struct crypto_skcipher *tfm = gpucrypt_fallback_alloc(name, mask);

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	crypto_free_skcipher(tfm);
	return 0;
}

/* A cipher's alias names its scalar module and its vector ones. A look-up stops at the first. */
void gpucrypt_fallback_load(const struct gpucrypt_alg *alg)
{
	if (alg->optional)
		request_module("crypto-%s", alg->cipher);
}

/*
 * The vector drivers of the optional ciphers offer ECB, and the xts template builds on that.
 * A look-up does not build on them if scalar code has the name already.
 */
int gpucrypt_fallback_prefer_vector(const struct gpucrypt_alg *alg, u32 mask)
{
	char name[CRYPTO_MAX_ALG_NAME + sizeof("xts()")];
	struct crypto_skcipher *ecb;

	snprintf(name, sizeof(name), "ecb(%s)", alg->cipher);
	ecb = gpucrypt_fallback_alloc(name, mask);
	if (IS_ERR(ecb))
		return PTR_ERR(ecb);
	snprintf(name, sizeof(name), "xts(%s)", crypto_skcipher_driver_name(ecb));
	crypto_free_skcipher(ecb);
	return instantiate(name, mask);
}

/*
 * A template is instantiated only while nothing has its name. Without AES-NI,
 * ours would otherwise be the only ctr(aes), and be chosen at any priority.
 * This also loads every module that a transform will need.
 */
int gpucrypt_fallback_prepare(const struct gpucrypt_alg *alg)
{
	int err;

	gpucrypt_fallback_load(alg);
	if (!crypto_has_alg(alg->cipher, CRYPTO_ALG_TYPE_CIPHER, CRYPTO_ALG_TYPE_MASK))
		return -ENOENT;
	err = alg->optional ? gpucrypt_fallback_prefer_vector(alg, 0) : 0;
	return err ?: instantiate(alg->skcipher.base.cra_name, 0);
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
	memcpy(r->iv, job->transfer.iv, sizeof(r->iv));
	skcipher_request_set_tfm(&r->inner, gpucrypt_tfm_of(job)->fallback);
	skcipher_request_set_callback(&r->inner,
				      CRYPTO_TFM_REQ_MAY_BACKLOG | CRYPTO_TFM_REQ_MAY_SLEEP,
				      job_done, r);
	skcipher_request_set_crypt(&r->inner, src, dst, job->transfer.length, r->iv);
	err = job->encrypts ? crypto_skcipher_encrypt(&r->inner) : crypto_skcipher_decrypt(&r->inner);
	if (err != -EINPROGRESS && err != -EBUSY)
		finish_job(r, err);
}
