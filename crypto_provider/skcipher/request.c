// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A cipher's request: from the crypto API into a job, its copies, and its callback. */
#include <crypto/scatterwalk.h>

#include "control/control.h"
#include "queue/queue.h"
#include "skcipher/skcipher.h"

#define ECRYPTFS_EXTENT	4096

/*
 * Callers that wait for their request (eCryptfs, AF_ALG) set MAY_SLEEP or use
 * crypto_req_done(), and their callbacks only wake them. That leaves the likes of dm-crypt.
 */
static bool is_disk_request(const struct skcipher_request *req)
{
	return req->base.complete != crypto_req_done && !(req->base.flags & CRYPTO_TFM_REQ_MAY_SLEEP);
}

/*
 * After each request that we defer, dm-crypt allocates another, in a way that may sleep
 * unless it is in an interrupt. But md ends some reads in a task with preemption off.
 */
static bool caller_would_sleep_in_atomic(void)
{
	return !in_interrupt() && (preempt_count() || rcu_preempt_depth());
}

/*
 * fscrypt asks for no offload driver, but the cts and essiv templates hide that we are one.
 * They do pass on FORBID_WEAK_KEYS. Apart from the self-tests, only fscrypt, blk-crypto's
 * fallback for it, and eCryptfs set that flag. So this need only tell eCryptfs from those two:
 * it sends 4096 bytes of CBC directly. cts never sends that length for a name or a link, and
 * essiv's request lies just after the start of its caller's, which is the callback's data.
 */
static bool is_fscrypt(const struct skcipher_request *req, const struct gpucrypt_tfm *tfm)
{
	if (likely(!(crypto_tfm_get_flags(req->base.tfm) & CRYPTO_TFM_REQ_FORBID_WEAK_KEYS)))
		return false;
	return tfm->mode != GPUCRYPT_CBC || req->cryptlen != ECRYPTFS_EXTENT ||
	       (unsigned long)req - (unsigned long)req->base.data <= 2 * sizeof(*req);
}

static noinline enum gpucrypt_stat offload(struct skcipher_request *req, bool decrypt)
{
	struct gpucrypt_job *job = gpucrypt_request_make_job(req, decrypt);
	bool disk = is_disk_request(req);

	if (disk && !READ_ONCE(job->client->serves_disk))
		WRITE_ONCE(job->client->serves_disk, true);
	/* A caller in softirq expects a callback that cannot sleep. */
	job->callback_may_sleep = disk && !in_interrupt();
	return caller_would_sleep_in_atomic() ? GPUCRYPT_CPU_IRQS_OFF : gpucrypt_dispatch(job);
}

static bool is_valid_length(const struct gpucrypt_tfm *tfm, unsigned int length)
{
	if (tfm->mode == GPUCRYPT_XTS)
		return length >= GPUCRYPT_BLOCK;
	return tfm->mode == GPUCRYPT_CTR || !(length % GPUCRYPT_BLOCK);
}

static __always_inline enum gpucrypt_stat choose(const struct skcipher_request *req,
						 struct gpucrypt_tfm *tfm, bool decrypt)
{
	enum gpucrypt_op op = tfm->ops[decrypt];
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
	if (is_fscrypt(req, tfm))
		return GPUCRYPT_CPU_EXCLUDED;
	if (!gpucrypt_xts_iv_known(tfm, req->cryptlen))
		return GPUCRYPT_CPU_UNKNOWN_IV;
	return gpucrypt_dispatch_wanted(&tfm->client, op, !decrypt, req->cryptlen);
}

static __always_inline int crypt(struct skcipher_request *req, bool decrypt)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	unsigned int length = req->cryptlen;
	enum gpucrypt_stat outcome;

	if (in_serving_softirq())
		gpucrypt_stat_inc(GPUCRYPT_STAT_FROM_SOFTIRQ);
	/* CPU drivers would write part of the destination before they noticed. */
	if (unlikely(!length || !is_valid_length(tfm, length))) {
		gpucrypt_client_count(&tfm->client, GPUCRYPT_CPU_NO_WORK, 0);
		return is_valid_length(tfm, length) ? 0 : -EINVAL;
	}
	outcome = choose(req, tfm, decrypt);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		outcome = offload(req, decrypt);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		return -EINPROGRESS;
	gpucrypt_client_count(&tfm->client, outcome, length);
	return gpucrypt_fallback_run(req, tfm, decrypt);
}

int gpucrypt_encrypt(struct skcipher_request *req)
{
	return crypt(req, false);
}

int gpucrypt_decrypt(struct skcipher_request *req)
{
	return crypt(req, true);
}

/* A separate destination is cold. Stores that go past the cache need not fetch it first. */
static void scatter(const struct gpucrypt_job *job, const u8 *result)
{
	unsigned int length = job->transfer.length;

	if (!gpucrypt_list_is_flat(job->dst, length))
		scatterwalk_map_and_copy((u8 *)result, job->dst, 0, length, 1);
	else if (sg_page(job->src) == sg_page(job->dst))
		memcpy(sg_virt(job->dst), result, length);
	else
		memcpy_flushcache(sg_virt(job->dst), result, length);
}

static const u8 *input(struct gpucrypt_job *job, u8 *scratch)
{
	unsigned int length = job->transfer.length;

	if (gpucrypt_tfm_of(job)->mode == GPUCRYPT_CBC && !job->encrypts)
		scatterwalk_map_and_copy(gpucrypt_request_of(job)->last_ciphertext, job->src,
					 length - GPUCRYPT_BLOCK, GPUCRYPT_BLOCK, 0);
	if (gpucrypt_list_is_flat(job->src, length))
		return sg_virt(job->src);
	scatterwalk_map_and_copy(scratch, job->src, 0, length, 0);
	return scratch;
}

static void add_to_counter(u8 *sum, const u8 *counter, unsigned int blocks)
{
	int i;

	for (i = GPUCRYPT_BLOCK - 1; i >= 0; i--) {
		blocks += counter[i];
		sum[i] = blocks;
		blocks >>= 8;
	}
}

/* The caller also gets the IV that the CPU's driver would have left. */
static void copy_out(struct gpucrypt_job *job, const u8 *result)
{
	const struct gpucrypt_tfm *tfm = gpucrypt_tfm_of(job);
	struct gpucrypt_request *r = gpucrypt_request_of(job);
	unsigned int length = job->transfer.length;
	u8 *iv = r->outer->iv;

	scatter(job, result);
	if (tfm->mode == GPUCRYPT_XTS)
		gpucrypt_xts_iv_output(tfm, iv, job->transfer.iv, length);
	else if (tfm->mode == GPUCRYPT_CBC)
		memcpy(iv, job->encrypts ? result + length - GPUCRYPT_BLOCK : r->last_ciphertext,
		       GPUCRYPT_BLOCK);
	else if (tfm->mode == GPUCRYPT_CTR)
		add_to_counter(iv, job->transfer.iv, DIV_ROUND_UP(length, GPUCRYPT_BLOCK));
}

static void complete_request(struct gpucrypt_job *job)
{
	skcipher_request_complete(gpucrypt_request_of(job)->outer, job->err);
}

const struct gpucrypt_service gpucrypt_skcipher_service = {
	.input = input,
	.copy_out = copy_out,
	.run_on_cpu = gpucrypt_fallback_run_job,
	.complete = complete_request,
};
