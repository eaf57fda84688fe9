// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The four drivers, and the choice between a worker and the CPU. */
#include <crypto/aes.h>
#include <crypto/xts.h>
#include <linux/module.h>
#include <linux/timekeeping.h>

#include "callbacks.h"
#include "erasure.h"
#include "fallback.h"
#include "skcipher.h"
#include "workers.h"
#include "xts_iv.h"

static atomic64_t last_key_id;

static const struct gpucrypt_alg *alg_of(struct crypto_skcipher *skcipher)
{
	return container_of(crypto_skcipher_alg(skcipher), struct gpucrypt_alg, skcipher);
}

static bool is_xts(const struct gpucrypt_alg *alg)
{
	return alg == &gpucrypt_algs[GPUCRYPT_XTS];
}

static void exit_tfm(struct crypto_skcipher *skcipher)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);

	gpucrypt_erasure_forget(&tfm->key, GPUCRYPT_KEY_FREED);
	gpucrypt_callbacks_release(tfm);
	gpucrypt_xts_iv_free(tfm);
	crypto_free_skcipher(tfm->fallback);
}

static int init_tfm(struct crypto_skcipher *skcipher)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);
	int err;

	tfm->fallback = gpucrypt_fallback_alloc(alg_of(skcipher)->skcipher.base.cra_name);
	if (IS_ERR(tfm->fallback))
		return PTR_ERR(tfm->fallback);
	crypto_skcipher_set_reqsize(skcipher, gpucrypt_request_size(tfm->fallback));
	err = is_xts(alg_of(skcipher)) ? gpucrypt_xts_iv_init(tfm) : 0;
	if (err)
		exit_tfm(skcipher);
	return err;
}

static int setkey(struct crypto_skcipher *skcipher, const u8 *key, unsigned int length)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);
	int err;

	gpucrypt_erasure_forget(&tfm->key, GPUCRYPT_KEY_REPLACED);
	if (is_xts(alg_of(skcipher)))
		err = xts_verify_key(skcipher, key, length) ?: aes_check_keylen(length / 2);
	else
		err = aes_check_keylen(length);
	if (err)
		return err;

	crypto_skcipher_clear_flags(tfm->fallback, CRYPTO_TFM_REQ_MASK);
	crypto_skcipher_set_flags(tfm->fallback,
				  crypto_skcipher_get_flags(skcipher) & CRYPTO_TFM_REQ_MASK);
	err = crypto_skcipher_setkey(tfm->fallback, key, length) ?:
	      gpucrypt_xts_iv_setkey(tfm, key, length);
	if (err)
		return err;
	memcpy(tfm->key.bytes, key, length);
	tfm->key.length = length;
	tfm->key.id = atomic64_inc_return(&last_key_id);
	return 0;
}

/* Under RCU. Sets @timed if the policy wants to know how long the CPU takes. */
static enum gpucrypt_stat try_offload(struct gpucrypt_request *r, bool *timed)
{
	static const enum gpucrypt_stat reasons[] = {
		[GPUCRYPT_KEEP_UNMEASURED] = GPUCRYPT_CPU_UNMEASURED,
		[GPUCRYPT_KEEP_CHEAPER] = GPUCRYPT_CPU_CHEAPER,
		[GPUCRYPT_KEEP_SOONER] = GPUCRYPT_CPU_SOONER,
	};
	enum gpucrypt_offload setting = READ_ONCE(gpucrypt_params.offload);
	struct gpucrypt_queue *queue = gpucrypt_workers_route();
	unsigned int length = r->outer->cryptlen;

	if (setting == GPUCRYPT_OFFLOAD_NEVER)
		return GPUCRYPT_CPU_DISABLED;
	if (!queue)
		return GPUCRYPT_CPU_NO_WORKER;
	if (!gpucrypt_ring_fits(&queue->ring, length))
		return GPUCRYPT_CPU_TOO_LONG;
	if (in_hardirq() || irqs_disabled())
		return GPUCRYPT_CPU_IRQS_OFF;
	/*
	 * Without this flag a caller may be waiting in atomic context (dm-crypt, for
	 * BitLocker's IVs), or need its results in order (IPsec, AF_ALG's AIO).
	 */
	if (!(r->outer->base.flags & CRYPTO_TFM_REQ_MAY_BACKLOG))
		return GPUCRYPT_CPU_ORDERED;
	if (!gpucrypt_xts_iv_known(gpucrypt_request_tfm(r), length))
		return GPUCRYPT_CPU_UNKNOWN_IV;
	if (setting == GPUCRYPT_OFFLOAD_AUTO) {
		struct gpucrypt_flow *flow = gpucrypt_queue_flow(queue, r->op, length);
		enum gpucrypt_verdict verdict = gpucrypt_flow_decide(flow, length);

		if (verdict != GPUCRYPT_OFFLOAD) {
			*timed = length >= GPUCRYPT_SECTOR && gpucrypt_cost_due(&flow->cipher);
			return reasons[verdict];
		}
		r->flow = flow;
	}
	if (!gpucrypt_callbacks_prepare(r))
		return GPUCRYPT_CPU_NO_THREAD;
	return gpucrypt_queue_submit(queue, r);
}

static int run_timed(struct gpucrypt_request *r)
{
	unsigned int length = r->outer->cryptlen;
	u64 start = ktime_get_ns();
	struct gpucrypt_queue *queue;
	int err = gpucrypt_fallback_run(r);

	if (err)
		return err;
	rcu_read_lock();
	queue = gpucrypt_workers_route();
	if (queue)
		gpucrypt_flow_timed_cipher(gpucrypt_queue_flow(queue, r->op, length), length,
					   ktime_get_ns() - start);
	rcu_read_unlock();
	return 0;
}

static void count_cpu(enum gpucrypt_stat reason, unsigned int length)
{
	gpucrypt_stat_inc(GPUCRYPT_STAT_CPU);
	gpucrypt_stat_inc(reason);
	gpucrypt_stat_add(GPUCRYPT_STAT_CPU_BYTES, length);
}

static int crypt(struct skcipher_request *req, bool decrypt)
{
	const struct gpucrypt_alg *alg = alg_of(crypto_skcipher_reqtfm(req));
	unsigned int length = req->cryptlen;
	bool invalid = (is_xts(alg) && length < AES_BLOCK_SIZE) ||
		       (alg->whole_blocks && length % AES_BLOCK_SIZE);
	enum gpucrypt_stat outcome;
	struct gpucrypt_request *r;
	bool timed = false;

	if (in_serving_softirq())
		gpucrypt_stat_inc(GPUCRYPT_STAT_FROM_SOFTIRQ);
	/* CPU drivers would write part of the destination before they noticed. */
	if (invalid || !length) {
		count_cpu(GPUCRYPT_CPU_NO_WORK, 0);
		return invalid ? -EINVAL : 0;
	}

	r = gpucrypt_request_init(req, decrypt ? alg->decrypt : alg->encrypt);
	rcu_read_lock();
	outcome = try_offload(r, &timed);
	rcu_read_unlock();
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		return -EINPROGRESS;
	count_cpu(outcome, length);
	return timed ? run_timed(r) : gpucrypt_fallback_run(r);
}

static int encrypt(struct skcipher_request *req)
{
	return crypt(req, false);
}

static int decrypt(struct skcipher_request *req)
{
	return crypt(req, true);
}

/* KERN_DRIVER_ONLY keeps away fscrypt, which waits for each request. */
#define GPUCRYPT_SKCIPHER(mode, block_bytes, iv_bytes, keys) {				\
	.base = {									\
		.cra_name = mode "(aes)",						\
		.cra_driver_name = "gpu-" mode "-aes",					\
		.cra_flags = CRYPTO_ALG_ASYNC | CRYPTO_ALG_NEED_FALLBACK |		\
			     CRYPTO_ALG_KERN_DRIVER_ONLY,				\
		.cra_blocksize = (block_bytes),						\
		.cra_ctxsize = sizeof(struct gpucrypt_tfm),				\
		.cra_module = THIS_MODULE,						\
	},										\
	.min_keysize = (keys) * AES_MIN_KEY_SIZE,					\
	.max_keysize = (keys) * AES_MAX_KEY_SIZE,					\
	.ivsize = (iv_bytes),								\
	.chunksize = AES_BLOCK_SIZE,							\
	.init = init_tfm,								\
	.exit = exit_tfm,								\
	.setkey = setkey,								\
	.encrypt = encrypt,								\
	.decrypt = decrypt,								\
}

struct gpucrypt_alg gpucrypt_algs[GPUCRYPT_MODE_COUNT] = {
	[GPUCRYPT_XTS] = {
		.encrypt = GPUCRYPT_OP_XTS_ENCRYPT,
		.decrypt = GPUCRYPT_OP_XTS_DECRYPT,
		.skcipher = GPUCRYPT_SKCIPHER("xts", AES_BLOCK_SIZE, AES_BLOCK_SIZE, 2),
	},
	[GPUCRYPT_CBC] = {
		.encrypt = GPUCRYPT_OP_CBC_ENCRYPT,
		.decrypt = GPUCRYPT_OP_CBC_DECRYPT,
		.whole_blocks = true,
		.skcipher = GPUCRYPT_SKCIPHER("cbc", AES_BLOCK_SIZE, AES_BLOCK_SIZE, 1),
	},
	[GPUCRYPT_CTR] = {
		.encrypt = GPUCRYPT_OP_CTR,
		.decrypt = GPUCRYPT_OP_CTR,
		.skcipher = GPUCRYPT_SKCIPHER("ctr", 1, AES_BLOCK_SIZE, 1),
	},
	[GPUCRYPT_ECB] = {
		.encrypt = GPUCRYPT_OP_ECB_ENCRYPT,
		.decrypt = GPUCRYPT_OP_ECB_DECRYPT,
		.whole_blocks = true,
		.skcipher = GPUCRYPT_SKCIPHER("ecb", AES_BLOCK_SIZE, 0, 1),
	},
};

/*
 * A template is instantiated only while nothing has its name. Without AES-NI,
 * ours would otherwise be the only ctr(aes), and be chosen at any priority.
 */
static int ensure_fallback(const char *name)
{
	struct crypto_skcipher *fallback = gpucrypt_fallback_alloc(name);

	if (IS_ERR(fallback)) {
		pr_err("the kernel has no CPU cipher for %s to fall back on\n", name);
		return PTR_ERR(fallback);
	}
	crypto_free_skcipher(fallback);
	return 0;
}

static void unregister_first(int count)
{
	while (count--)
		crypto_unregister_skcipher(&gpucrypt_algs[count].skcipher);
}

int gpucrypt_skciphers_register(void)
{
	int i, err = 0;

	for (i = 0; i < GPUCRYPT_MODE_COUNT && !err; i++)
		err = ensure_fallback(gpucrypt_algs[i].skcipher.base.cra_name);
	for (i = 0; i < GPUCRYPT_MODE_COUNT && !err; i++) {
		gpucrypt_algs[i].skcipher.base.cra_priority = gpucrypt_params.priority[i];
		err = crypto_register_skcipher(&gpucrypt_algs[i].skcipher);
		if (err)
			unregister_first(i);
	}
	return err;
}

void gpucrypt_skciphers_unregister(void)
{
	unregister_first(GPUCRYPT_MODE_COUNT);
}
