/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The ciphers: what is kept for an algorithm, a transform and a request. */
#ifndef GPUCRYPT_SKCIPHER_H
#define GPUCRYPT_SKCIPHER_H

#include <crypto/internal/skcipher.h>

#include "common/common.h"

#define GPUCRYPT_BLOCK 16U

struct crypto_cipher;

enum gpucrypt_mode {
	GPUCRYPT_XTS,
	GPUCRYPT_CBC,
	GPUCRYPT_CTR,
	GPUCRYPT_ECB,
};

struct gpucrypt_alg {
	const char *cipher;
	enum gpucrypt_mode mode;
	enum gpucrypt_op ops[2];	/* encryption, then decryption */
	unsigned int priority;
	bool optional;		/* it is left out while the kernel lacks the cipher */
	bool registered;
	char timed_driver[CRYPTO_MAX_ALG_NAME];	/* the fallback whose costs are known */
	struct skcipher_alg skcipher;
};

/* What the CPU's driver leaves in the IV of an XTS request. */
enum gpucrypt_xts_iv {
	GPUCRYPT_XTS_IV_UNCHANGED,
	GPUCRYPT_XTS_IV_NEXT_TWEAK,
	GPUCRYPT_XTS_IV_UNKNOWN,
};

struct gpucrypt_tfm {
	struct crypto_skcipher *fallback;
	bool fallback_is_async;
	u8 ops[2];
	u8 mode;
	enum gpucrypt_xts_iv xts_iv;
	struct crypto_cipher *tweak;	/* with the second half of the key, if XTS changes the IV */
	struct gpucrypt_client client;
};

/* The caller's IV is read once, into the job, since it may be shared with other requests. */
struct gpucrypt_request {
	struct skcipher_request *outer;
	u8 last_ciphertext[GPUCRYPT_BLOCK];	/* the output IV of a CBC decryption */
	struct gpucrypt_job job;

	/* For the fallback. */
	gpucrypt_step_t after_fallback;
	u8 iv[GPUCRYPT_IV_BYTES] __aligned(16);
	struct skcipher_request inner;	/* last: the fallback's context follows */
};

/*
 * The crypto API may align a context less strictly than we do. We add whole cache
 * lines, so that what a caller keeps after the context lies as it would without us.
 */
static inline unsigned int gpucrypt_request_size(struct crypto_skcipher *fallback)
{
	return L1_CACHE_ALIGN(__alignof__(struct gpucrypt_request) +
			      sizeof(struct gpucrypt_request)) +
	       crypto_skcipher_reqsize(fallback);
}

static inline struct gpucrypt_request *gpucrypt_request_in(struct skcipher_request *outer)
{
	return PTR_ALIGN(skcipher_request_ctx(outer), __alignof__(struct gpucrypt_request));
}

static inline struct gpucrypt_request *gpucrypt_request_of(struct gpucrypt_job *job)
{
	return container_of(job, struct gpucrypt_request, job);
}

static inline struct gpucrypt_tfm *gpucrypt_tfm_of(const struct gpucrypt_job *job)
{
	return container_of(job->client, struct gpucrypt_tfm, client);
}

static inline struct gpucrypt_job *gpucrypt_request_make_job(struct skcipher_request *outer,
							     bool decrypt)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(crypto_skcipher_reqtfm(outer));
	struct gpucrypt_request *r = gpucrypt_request_in(outer);
	struct gpucrypt_job *job = &r->job;

	r->outer = outer;
	gpucrypt_job_init(job, &tfm->client, tfm->ops[decrypt], outer->cryptlen);
	job->src = outer->src;
	job->dst = outer->dst;
	job->encrypts = !decrypt;
	if (tfm->mode == GPUCRYPT_XTS || (tfm->mode == GPUCRYPT_CBC && decrypt))
		job->transfer.kin = &tfm->ops[decrypt];
	if (tfm->mode == GPUCRYPT_ECB)
		memset(job->transfer.iv, 0, sizeof(job->transfer.iv));
	else
		memcpy(job->transfer.iv, outer->iv, sizeof(job->transfer.iv));
	return job;
}

/* algorithms.c */
extern struct gpucrypt_alg gpucrypt_algs[GPUCRYPT_ALGORITHM_COUNT];

int gpucrypt_alg_register(struct gpucrypt_alg *alg);

/* drivers.c */
int gpucrypt_drivers_register(void);
void gpucrypt_drivers_look_again(void);
void gpucrypt_drivers_unregister(void);

/* request.c */
extern const struct gpucrypt_service gpucrypt_skcipher_service;

int gpucrypt_encrypt(struct skcipher_request *req);
int gpucrypt_decrypt(struct skcipher_request *req);

/*
 * examples.c. Jobs that between them cover some algorithms, none over @longest bytes. The probe
 * gives them their buffers. It sends them all together, and the first of each case alone as well.
 * The rest of a case are a run.
 */
#define GPUCRYPT_EXAMPLES_PER_CASE 3

struct gpucrypt_examples {
	struct gpucrypt_job **jobs;
	unsigned int count;
};

struct gpucrypt_examples *gpucrypt_examples_make(u64 algorithms, unsigned int longest);
void gpucrypt_examples_free(struct gpucrypt_examples *examples);

/* fallback.c */
void gpucrypt_fallback_load(const struct gpucrypt_alg *alg);
int gpucrypt_fallback_prefer_vector(const struct gpucrypt_alg *alg, u32 mask);
int gpucrypt_fallback_prepare(const struct gpucrypt_alg *alg);
struct crypto_skcipher *gpucrypt_fallback_alloc(const char *name, u32 mask);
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

/* costs.c */
int gpucrypt_costs_init(struct gpucrypt_tfm *tfm, struct gpucrypt_alg *alg);

/* xts_iv.c */
int gpucrypt_xts_iv_init(struct gpucrypt_tfm *tfm, const char *cipher);
void gpucrypt_xts_iv_free(struct gpucrypt_tfm *tfm);
int gpucrypt_xts_iv_setkey(struct gpucrypt_tfm *tfm, const u8 *key, unsigned int length);
void gpucrypt_xts_iv_output(const struct gpucrypt_tfm *tfm, u8 *output, const u8 *iv,
			    unsigned int length);

/*
 * Whether we can leave what the CPU's driver would; always true in other modes. After
 * ciphertext stealing, AES-NI's output IV depends on where the request's pages end.
 */
static inline bool gpucrypt_xts_iv_known(const struct gpucrypt_tfm *tfm, unsigned int length)
{
	return tfm->xts_iv == GPUCRYPT_XTS_IV_UNCHANGED ||
	       (tfm->xts_iv == GPUCRYPT_XTS_IV_NEXT_TWEAK && !(length % GPUCRYPT_BLOCK));
}

#endif /* GPUCRYPT_SKCIPHER_H */
