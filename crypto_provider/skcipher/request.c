// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A cipher's request: which way it goes, and what its caller gets. */
#include <crypto/internal/cipher.h>
#include <crypto/scatterwalk.h>

#include "compat.h"
#include "skcipher/skcipher.h"
#include "trace.h"

#define ECRYPTFS_EXTENT	4096

static struct gpucrypt_tfm *tfm_of(struct skcipher_request *req)
{
	return crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
}

static __always_inline void count(struct gpucrypt_tfm *tfm, bool decrypt, enum gpucrypt_stat outcome,
				  unsigned int bytes)
{
	gpucrypt_stats_count(&gpucrypt_stats, outcome, bytes);
	gpucrypt_stats_count(tfm->client.stats, outcome, bytes);
	trace_gpucrypt_verdict(tfm->client.volume, tfm->ops[decrypt], bytes, outcome);
	if (outcome == GPUCRYPT_STAT_OFFLOADED)
		trace_gpucrypt_collect(tfm->client.volume, tfm->ops[decrypt], bytes);
	if (outcome == GPUCRYPT_STAT_REPLAYED)
		trace_gpucrypt_redo(tfm->client.volume, tfm->ops[decrypt], bytes);
}

/* The caller gets the CPU's result, whatever the worker's was. */
static int finish_sample(struct skcipher_request *req, int err)
{
	struct gpucrypt_request *r = skcipher_request_ctx(req);
	struct gpucrypt_tfm *tfm = tfm_of(req);
	enum gpucrypt_stat outcome = GPUCRYPT_STAT_REPLAYED;

	if (!err) {
		outcome = gpucrypt_sample_judge(&r->sample, 0, req->cryptlen, tfm->ops[r->decrypt],
						tfm->client.volume);
		scatterwalk_map_and_copy(r->sample.input, req->dst, 0, req->cryptlen, 1);
		if (tfm->mode == GPUCRYPT_XTS ? !!tfm->tweak : tfm->mode != GPUCRYPT_ECB)
			memcpy(req->iv, r->sample.iv, sizeof(r->sample.iv));
	}
	count(tfm, r->decrypt, outcome, req->cryptlen);
	gpucrypt_buffer_put(&r->sample);
	return err;
}

static void sample_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	struct skcipher_request *req = gpucrypt_callback_data(arg);

	skcipher_request_complete(req, err == -EINPROGRESS ? err : finish_sample(req, err));
}

/* Has the CPU do the sample's own copies of the input and the IV, since the caller's may change. */
static noinline int check_sample(struct skcipher_request *req, bool decrypt)
{
	struct gpucrypt_request *r = skcipher_request_ctx(req);
	int err;

	r->decrypt = decrypt;
	skcipher_request_set_tfm(&r->inner, tfm_of(req)->fallback);
	skcipher_request_set_callback(&r->inner, req->base.flags, sample_done, req);
	skcipher_request_set_crypt(&r->inner, r->sample.list, r->sample.list, req->cryptlen,
				   r->sample.iv);
	err = decrypt ? crypto_skcipher_decrypt(&r->inner) : crypto_skcipher_encrypt(&r->inner);
	return err == -EINPROGRESS || err == -EBUSY ? err : finish_sample(req, err);
}

static void apply_essiv(struct skcipher_request *req, const struct gpucrypt_tfm *tfm)
{
	if (tfm->client.essiv)
		crypto_cipher_encrypt_one(tfm->client.essiv, req->iv, req->iv);
}

static __always_inline enum gpucrypt_stat find_obstacle(const struct gpucrypt_tfm *tfm, bool decrypt)
{
	enum gpucrypt_stat obstacle = gpucrypt_client_allowed(&tfm->client);

	return obstacle ?: gpucrypt_workers_serve(tfm->ops[decrypt]) ? 0 : GPUCRYPT_CPU_NO_WORKER;
}

/* dm-crypt never reads the IV that a request leaves, so an offloaded one leaves it alone. */
static noinline enum gpucrypt_stat work_ahead(struct skcipher_request *req, struct gpucrypt_tfm *tfm,
					      bool decrypt, bool forced)
{
	struct gpucrypt_request *r = skcipher_request_ctx(req);
	struct gpucrypt_sector sector __uninitialized;

	if (READ_ONCE(tfm->client.bypassed))
		return GPUCRYPT_CPU_BYPASSED;
	if (tfm->mode == GPUCRYPT_ECB)
		return GPUCRYPT_CPU_UNKNOWN_IV;
	if (in_hardirq() || irqs_disabled())
		return GPUCRYPT_CPU_IRQS_OFF;
	r->sample.input = NULL;
	sector.client = &tfm->client;
	sector.direction = &tfm->client.directions[decrypt];
	sector.req = req;
	sector.hint = (void *)r + crypto_skcipher_reqsize(crypto_skcipher_reqtfm(req)) -
		      sizeof(*sector.hint);
	sector.sample = &r->sample;
	sector.op = tfm->ops[decrypt];
	sector.forced = forced;
	return gpucrypt_ahead_serve(&sector);
}

static __always_inline int crypt_sector(struct skcipher_request *req, struct gpucrypt_tfm *tfm,
					bool decrypt)
{
	enum gpucrypt_stat outcome = find_obstacle(tfm, decrypt);
	bool forced = gpucrypt_client_is_forced(&tfm->client);
	struct gpucrypt_request *r = skcipher_request_ctx(req);

	if (!outcome && !forced && req->cryptlen < tfm->client.directions[decrypt].least_length)
		outcome = GPUCRYPT_CPU_CHEAPER;
	outcome = outcome ?: work_ahead(req, tfm, decrypt, forced);
	if (!outcome && likely(!r->sample.input)) {
		count(tfm, decrypt, outcome, req->cryptlen);
		return 0;
	}
	apply_essiv(req, tfm);
	if (!outcome) {
		memcpy(r->sample.iv, req->iv, sizeof(r->sample.iv));
		return check_sample(req, decrypt);
	}
	count(tfm, decrypt, outcome, req->cryptlen);
	return gpucrypt_fallback_run(req, tfm, decrypt);
}

/*
 * fscrypt asks for no offload driver, but the cts template and our ESSIV hide that we are one.
 * They do get FORBID_WEAK_KEYS. Apart from the self-tests, only fscrypt, blk-crypto's fallback
 * for it, and eCryptfs set that flag. So this need only tell eCryptfs from those two: it sends
 * 4096 bytes of CBC directly. cts never sends that length for a name or a link, and a template's
 * request lies just after the start of its caller's, which is the callback's data.
 */
static bool is_fscrypt(const struct skcipher_request *req, const struct gpucrypt_tfm *tfm)
{
	if (!(crypto_tfm_get_flags(req->base.tfm) & CRYPTO_TFM_REQ_FORBID_WEAK_KEYS))
		return false;
	return tfm->mode != GPUCRYPT_CBC || tfm->client.essiv || req->cryptlen != ECRYPTFS_EXTENT ||
	       (unsigned long)req - (unsigned long)req->base.data <= 2 * sizeof(*req);
}

/* The callers that may wait for a worker: eCryptfs, and AF_ALG without AIO. */
static enum gpucrypt_stat judge_caller(const struct skcipher_request *req,
				       const struct gpucrypt_tfm *tfm)
{
	/* Without this flag a caller may be in atomic context, or need its results in order. */
	if (!(req->base.flags & CRYPTO_TFM_REQ_MAY_BACKLOG))
		return GPUCRYPT_CPU_ORDERED;
	if (is_fscrypt(req, tfm))
		return GPUCRYPT_CPU_EXCLUDED;
	if (!gpucrypt_client_is_forced(&tfm->client) || !(req->base.flags & CRYPTO_TFM_REQ_MAY_SLEEP))
		return GPUCRYPT_CPU_UNFORESEEN;
	if (!gpucrypt_wait_is_legal())
		return GPUCRYPT_CPU_IRQS_OFF;
	if (req->cryptlen > GPUCRYPT_MAX_REQUEST)
		return GPUCRYPT_CPU_TOO_LONG;
	/* After ciphertext stealing, AES-NI's output IV depends on where the request's pages end. */
	if (tfm->mode == GPUCRYPT_XTS &&
	    (tfm->xts_iv == GPUCRYPT_XTS_IV_UNKNOWN || req->cryptlen % GPUCRYPT_BLOCK))
		return GPUCRYPT_CPU_UNKNOWN_IV;
	return GPUCRYPT_STAT_OFFLOADED;
}

/* The caller also gets the IV that the CPU's driver would have left. Requests may share theirs. */
static void deliver(struct skcipher_request *req, struct gpucrypt_message *message, bool decrypt)
{
	const struct gpucrypt_tfm *tfm = tfm_of(req);
	unsigned int length = message->length;
	u8 *iv = (u8 *)message->iv;

	scatterwalk_map_and_copy(message->result, req->dst, 0, length, 1);
	if (tfm->mode == GPUCRYPT_XTS) {
		gpucrypt_xts_iv_output(tfm, req->iv, iv, length);
	} else if (tfm->mode == GPUCRYPT_CBC) {
		memcpy(req->iv, (decrypt ? message->input : message->result) + length - GPUCRYPT_BLOCK,
		       GPUCRYPT_BLOCK);
	} else if (tfm->mode == GPUCRYPT_CTR) {
		gpucrypt_count_up(iv, DIV_ROUND_UP(length, GPUCRYPT_BLOCK));
		memcpy(req->iv, iv, GPUCRYPT_BLOCK);
	}
}

/* On success it keeps the buffer only if that is a sample. */
static enum gpucrypt_stat wait_for_worker(struct skcipher_request *req, bool decrypt,
					  struct gpucrypt_buffer *buffer)
{
	struct gpucrypt_tfm *tfm = tfm_of(req);
	struct gpucrypt_job job = {
		.op = tfm->ops[decrypt],
		.key = &tfm->client.key,
		.client = &tfm->client,
		.buffer = buffer,
	};
	enum gpucrypt_stat outcome;

	if (!gpucrypt_buffer_get(buffer, req->cryptlen))
		return GPUCRYPT_CPU_NO_CHECK_BUFFER;
	scatterwalk_map_and_copy(buffer->input, req->src, 0, req->cryptlen, 0);
	job.message = (struct gpucrypt_message){ buffer->input, buffer->result, req->cryptlen };
	if (tfm->mode != GPUCRYPT_ECB)
		memcpy(job.message.iv, req->iv, sizeof(job.message.iv));
	outcome = gpucrypt_wait_for_job(&job);
	memcpy(buffer->iv, job.message.iv, sizeof(buffer->iv));
	if (buffer->sampled_from)
		return outcome;
	if (!outcome)
		deliver(req, &job.message, decrypt);
	gpucrypt_buffer_put(buffer);
	return outcome;
}

static bool is_valid_length(const struct gpucrypt_tfm *tfm, unsigned int length)
{
	if (tfm->mode == GPUCRYPT_XTS)
		return length >= GPUCRYPT_BLOCK;
	return tfm->mode == GPUCRYPT_CTR || !(length % GPUCRYPT_BLOCK);
}

static noinline int crypt_other(struct skcipher_request *req, enum gpucrypt_caller caller,
				bool decrypt)
{
	struct gpucrypt_tfm *tfm = tfm_of(req);
	struct gpucrypt_request *r = skcipher_request_ctx(req);
	unsigned int length = req->cryptlen;
	enum gpucrypt_stat outcome;

	if (!READ_ONCE(tfm->client.has_other_callers))
		WRITE_ONCE(tfm->client.has_other_callers, true);
	apply_essiv(req, tfm);
	/* CPU drivers would write part of the destination before they noticed. */
	if (unlikely(!length || !is_valid_length(tfm, length))) {
		count(tfm, decrypt, GPUCRYPT_CPU_NO_WORK, 0);
		return is_valid_length(tfm, length) ? 0 : -EINVAL;
	}
	if (caller == GPUCRYPT_CALLER_UNRECOGNISED)
		outcome = GPUCRYPT_CPU_UNRECOGNISED;
	else
		outcome = find_obstacle(tfm, decrypt) ?: judge_caller(req, tfm) ?:
			  wait_for_worker(req, decrypt, &r->sample);
	if (!outcome && r->sample.input)
		return check_sample(req, decrypt);
	count(tfm, decrypt, outcome, length);
	return outcome ? gpucrypt_fallback_run(req, tfm, decrypt) : 0;
}

static __always_inline int crypt(struct skcipher_request *req, bool decrypt)
{
	struct gpucrypt_tfm *tfm = tfm_of(req);
	enum gpucrypt_caller caller = gpucrypt_dm_crypt_recognise(&tfm->client, req);

	if (in_serving_softirq())
		gpucrypt_stat_inc(GPUCRYPT_STAT_FROM_SOFTIRQ);
	return likely(caller == GPUCRYPT_CALLER_DM_CRYPT) ? crypt_sector(req, tfm, decrypt) :
							    crypt_other(req, caller, decrypt);
}

int gpucrypt_encrypt(struct skcipher_request *req)
{
	return crypt(req, false);
}

int gpucrypt_decrypt(struct skcipher_request *req)
{
	return crypt(req, true);
}
