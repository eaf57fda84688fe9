// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the crypto API calls. */
#include <crypto/xts.h>
#include <linux/ktime.h>

#include "../core/callbacks.h"
#include "../core/clients.h"
#include "../core/dispatch.h"
#include "../core/erasure.h"
#include "../core/probe.h"
#include "../core/watch.h"
#include "algorithms.h"
#include "drivers.h"
#include "fallback.h"
#include "service.h"
#include "xts_iv.h"

static void exit_tfm(struct crypto_skcipher *skcipher)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);

	gpucrypt_clients_remove(&tfm->client);
	gpucrypt_erasure_forget(&tfm->client.key, GPUCRYPT_KEY_FREED);
	gpucrypt_callbacks_release(&tfm->client);
	gpucrypt_xts_iv_free(tfm);
	crypto_free_skcipher(tfm->fallback);
}

static int init_tfm(struct crypto_skcipher *skcipher)
{
	const struct gpucrypt_alg *alg = container_of(crypto_skcipher_alg(skcipher),
						      struct gpucrypt_alg, skcipher);
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);
	int err;

	tfm->fallback = gpucrypt_fallback_alloc(alg->skcipher.base.cra_name);
	if (IS_ERR(tfm->fallback))
		return PTR_ERR(tfm->fallback);
	tfm->fallback_is_async = crypto_skcipher_tfm(tfm->fallback)->__crt_alg->cra_flags &
				 CRYPTO_ALG_ASYNC;
	tfm->mode = alg->mode;
	tfm->ops[0] = alg->ops[0];
	tfm->ops[1] = alg->ops[1];
	crypto_skcipher_set_reqsize(skcipher, gpucrypt_request_size(tfm->fallback));
	err = gpucrypt_clients_add(&tfm->client, &gpucrypt_skcipher_service, alg - gpucrypt_algs);
	if (!err && alg->mode == GPUCRYPT_XTS)
		err = gpucrypt_xts_iv_init(tfm, alg->cipher);
	if (err)
		exit_tfm(skcipher);
	return err;
}

/* The fallback decides which lengths are valid. */
static int setkey(struct crypto_skcipher *skcipher, const u8 *key, unsigned int length)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);
	int err;

	gpucrypt_erasure_forget(&tfm->client.key, GPUCRYPT_KEY_REPLACED);
	err = tfm->mode == GPUCRYPT_XTS ? xts_verify_key(skcipher, key, length) : 0;
	if (err)
		return err;

	crypto_skcipher_clear_flags(tfm->fallback, CRYPTO_TFM_REQ_MASK);
	crypto_skcipher_set_flags(tfm->fallback,
				  crypto_skcipher_get_flags(skcipher) & CRYPTO_TFM_REQ_MASK);
	err = crypto_skcipher_setkey(tfm->fallback, key, length) ?:
	      gpucrypt_xts_iv_setkey(tfm, key, length);
	if (!err)
		gpucrypt_keys_set(&tfm->client.key, key, length);
	return err;
}

/*
 * Callers that wait for their request (eCryptfs, AF_ALG) set MAY_SLEEP or use
 * crypto_req_done(), and their callbacks only wake them. A caller in softirq
 * expects a callback that cannot sleep. That leaves the likes of dm-crypt.
 */
static bool callback_may_sleep(const struct skcipher_request *req)
{
	return !in_interrupt() && req->base.complete != crypto_req_done &&
	       !(req->base.flags & CRYPTO_TFM_REQ_MAY_SLEEP);
}

/*
 * After each request that we defer, dm-crypt allocates another, in a way that may sleep
 * unless it is in an interrupt. But md ends some reads in a task with preemption off.
 */
static bool caller_would_sleep_in_atomic(void)
{
	return !in_interrupt() && (preempt_count() || rcu_preempt_depth());
}

static noinline int try_offload(struct skcipher_request *req, const struct gpucrypt_tfm *tfm,
				bool decrypt)
{
	struct gpucrypt_job *job = gpucrypt_request_make_job(req, decrypt);
	unsigned int length = req->cryptlen;
	enum gpucrypt_stat outcome;
	bool timed = false;
	u64 start;
	int err;

	job->callback_may_sleep = callback_may_sleep(req);
	outcome = caller_would_sleep_in_atomic() ? GPUCRYPT_CPU_IRQS_OFF :
						   gpucrypt_dispatch(job, &timed);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		return -EINPROGRESS;
	gpucrypt_client_count(&tfm->client, outcome, length);
	start = timed ? ktime_get_ns() : 0;
	err = gpucrypt_fallback_run(req, tfm, decrypt);
	if (timed && !err)
		gpucrypt_dispatch_timed(tfm->ops[decrypt], length, ktime_get_ns() - start);
	return err;
}

static bool is_valid_length(const struct gpucrypt_tfm *tfm, unsigned int length)
{
	if (tfm->mode == GPUCRYPT_XTS)
		return length >= GPUCRYPT_BLOCK;
	return tfm->mode == GPUCRYPT_CTR || !(length % GPUCRYPT_BLOCK);
}

static __always_inline enum gpucrypt_stat choose(const struct skcipher_request *req,
						 const struct gpucrypt_tfm *tfm, enum gpucrypt_op op)
{
	enum gpucrypt_stat outcome = gpucrypt_dispatch_possible(&tfm->client, op, req->cryptlen);

	if (gpucrypt_watch_sees(&tfm->client, req->dst))
		return GPUCRYPT_CPU_WATCHED;
	if (outcome != GPUCRYPT_STAT_OFFLOADED)
		return outcome;
	/*
	 * Without this flag a caller may be waiting in atomic context (dm-crypt, for
	 * BitLocker's IVs), or need its results in order (IPsec, AF_ALG's AIO).
	 */
	if (!(req->base.flags & CRYPTO_TFM_REQ_MAY_BACKLOG))
		return GPUCRYPT_CPU_ORDERED;
	if (!gpucrypt_xts_iv_known(tfm, req->cryptlen))
		return GPUCRYPT_CPU_UNKNOWN_IV;
	return gpucrypt_dispatch_wanted(&tfm->client, op, req->cryptlen);
}

static __always_inline int crypt(struct skcipher_request *req, bool decrypt)
{
	const struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	unsigned int length = req->cryptlen;
	enum gpucrypt_stat outcome;

	if (in_serving_softirq())
		gpucrypt_stat_inc(GPUCRYPT_STAT_FROM_SOFTIRQ);
	/* CPU drivers would write part of the destination before they noticed. */
	if (unlikely(!length || !is_valid_length(tfm, length))) {
		gpucrypt_client_count(&tfm->client, GPUCRYPT_CPU_NO_WORK, 0);
		return is_valid_length(tfm, length) ? 0 : -EINVAL;
	}
	outcome = choose(req, tfm, tfm->ops[decrypt]);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		return try_offload(req, tfm, decrypt);
	gpucrypt_client_count(&tfm->client, outcome, length);
	return gpucrypt_fallback_run(req, tfm, decrypt);
}

static int encrypt(struct skcipher_request *req)
{
	return crypt(req, false);
}

static int decrypt(struct skcipher_request *req)
{
	return crypt(req, true);
}

static int register_one(struct gpucrypt_alg *alg)
{
	int err;

	alg->skcipher.base.cra_priority = alg->priority;
	alg->skcipher.init = init_tfm;
	alg->skcipher.exit = exit_tfm;
	alg->skcipher.setkey = setkey;
	alg->skcipher.encrypt = encrypt;
	alg->skcipher.decrypt = decrypt;
	err = crypto_register_skcipher(&alg->skcipher);
	alg->registered = !err;
	return err;
}

int gpucrypt_drivers_register(void)
{
	unsigned long usable = 0;
	int i, err = 0;

	gpucrypt_probe_add_service(&gpucrypt_skcipher_service);
	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT; i++) {
		const struct gpucrypt_alg *alg = &gpucrypt_algs[i];
		int lack = gpucrypt_fallback_prepare(alg);

		if (!lack)
			__set_bit(i, &usable);
		else if (!alg->optional || lack != -ENOENT)
			pr_err("the kernel has no CPU cipher for %s to fall back on: error %d\n",
			       alg->skcipher.base.cra_name, lack);
		if (lack && !alg->optional)
			return lack;
	}
	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT && !err; i++)
		err = test_bit(i, &usable) ? register_one(&gpucrypt_algs[i]) : 0;
	if (err)
		gpucrypt_drivers_unregister();
	return err;
}

void gpucrypt_drivers_unregister(void)
{
	int i;

	for (i = GPUCRYPT_ALGORITHM_COUNT - 1; i >= 0; i--)
		if (gpucrypt_algs[i].registered)
			crypto_unregister_skcipher(&gpucrypt_algs[i].skcipher);
}
