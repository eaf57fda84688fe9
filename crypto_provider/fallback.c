// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Requests on the kernel's own fastest CPU cipher. */
#include "callbacks.h"
#include "compat.h"
#include "fallback.h"
#include "stats.h"

/*
 * AES-NI is flagged asynchronous on some kernels, so that flag cannot be masked.
 * These keep out our own drivers and other accelerators.
 */
struct crypto_skcipher *gpucrypt_fallback_alloc(const char *name)
{
	return crypto_alloc_skcipher(name, 0, CRYPTO_ALG_NEED_FALLBACK |
				     CRYPTO_ALG_ALLOCATES_MEMORY | CRYPTO_ALG_KERN_DRIVER_ONLY);
}

static int start(struct gpucrypt_request *r, struct scatterlist *src, struct scatterlist *dst,
		 u8 *iv, u32 flags, crypto_completion_t callback)
{
	skcipher_request_set_tfm(&r->inner, gpucrypt_request_tfm(r)->fallback);
	skcipher_request_set_callback(&r->inner, flags, callback, r);
	skcipher_request_set_crypt(&r->inner, src, dst, r->outer->cryptlen, iv);
	return gpucrypt_request_decrypts(r) ? crypto_skcipher_decrypt(&r->inner) :
					      crypto_skcipher_encrypt(&r->inner);
}

/* This also passes on the -EINPROGRESS that tells of leaving the backlog. */
static void run_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	struct gpucrypt_request *r = gpucrypt_callback_data(arg);

	skcipher_request_complete(r->outer, err);
}

/* For a request that was never offloaded. Returns what its caller is to be told. */
int gpucrypt_fallback_run(struct gpucrypt_request *r)
{
	struct skcipher_request *req = r->outer;

	return start(r, req->src, req->dst, req->iv, req->base.flags, run_done);
}

static void rerun_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	struct gpucrypt_request *r = gpucrypt_callback_data(arg);

	if (err == -EINPROGRESS)
		return;
	r->err = err;
	r->next(r);
}

/*
 * For a request whose caller has had -EINPROGRESS already, and so must hear
 * nothing of a backlog. Call it in task context. @next runs with the outcome
 * in r->err, perhaps in softirq.
 */
void gpucrypt_fallback_rerun(struct gpucrypt_request *r, struct scatterlist *src,
			     struct scatterlist *dst, void (*next)(struct gpucrypt_request *r))
{
	int err;

	r->next = next;
	memcpy(r->iv, r->sent_iv, sizeof(r->iv));
	err = start(r, src, dst, r->iv, CRYPTO_TFM_REQ_MAY_BACKLOG | CRYPTO_TFM_REQ_MAY_SLEEP,
		    rerun_done);
	if (err == -EINPROGRESS || err == -EBUSY)
		return;
	r->err = err;
	next(r);
}

/* Completes a request after gpucrypt_fallback_rerun(). */
void gpucrypt_fallback_deliver(struct gpucrypt_request *r)
{
	if (!r->err)
		gpucrypt_request_return_iv(r);
	gpucrypt_callbacks_complete(r);
}

static void replay(struct gpucrypt_request *r)
{
	gpucrypt_fallback_rerun(r, r->outer->src, r->outer->dst, gpucrypt_fallback_deliver);
}

/* Redoes a request that a worker lost. Its destination is still untouched. */
void gpucrypt_fallback_replay(struct gpucrypt_request *r)
{
	if (!r->probe)
		gpucrypt_stat_inc(GPUCRYPT_STAT_REPLAYED);
	gpucrypt_request_defer(r, replay);
}
