/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The ciphers: what is kept for an algorithm, a transform and a request. */
#ifndef GPUCRYPT_SKCIPHER_H
#define GPUCRYPT_SKCIPHER_H

#include <crypto/internal/skcipher.h>

#include "offload/offload.h"

#define GPUCRYPT_BLOCK 16U

enum gpucrypt_mode {
	GPUCRYPT_XTS,
	GPUCRYPT_CBC,
	GPUCRYPT_CTR,
	GPUCRYPT_ECB,
};

struct gpucrypt_alg {
	const char *name;
	const char *cipher;
	enum gpucrypt_mode mode;
	enum gpucrypt_op ops[2];	/* encryption, then decryption */
	unsigned int priority;
	bool optional;		/* it is left out while the kernel lacks the cipher */
	bool registered;
	bool has_essiv;		/* that is registered too */
	char timed_driver[CRYPTO_MAX_ALG_NAME];	/* the fallback whose costs are known */
	struct skcipher_alg skcipher;
	struct skcipher_alg essiv;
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

/* The start of a request's context. The fallback's context follows, and then the hint. */
struct gpucrypt_request {
	struct gpucrypt_buffer sample;
	bool decrypt;
	struct skcipher_request inner;	/* for the fallback; last */
};

/* We add whole cache lines, so that what a caller keeps after the context lies as without us. */
static inline unsigned int gpucrypt_request_size(struct crypto_skcipher *fallback)
{
	return L1_CACHE_ALIGN(sizeof(struct gpucrypt_request) + sizeof(struct gpucrypt_hint)) +
	       crypto_skcipher_reqsize(fallback);
}

/* algorithms.c */
extern struct gpucrypt_alg gpucrypt_algs[GPUCRYPT_ALGORITHM_COUNT];

int gpucrypt_alg_register(struct gpucrypt_alg *alg);
void gpucrypt_alg_unregister(struct gpucrypt_alg *alg);

/* drivers.c */
int gpucrypt_drivers_register(void);
void gpucrypt_drivers_look_again(void);
void gpucrypt_drivers_unregister(void);

/* request.c */
int gpucrypt_encrypt(struct skcipher_request *req);
int gpucrypt_decrypt(struct skcipher_request *req);

/* fallback.c */
void gpucrypt_fallback_load(const struct gpucrypt_alg *alg);
int gpucrypt_fallback_prefer_vector(const struct gpucrypt_alg *alg, u32 mask);
int gpucrypt_fallback_prepare(const struct gpucrypt_alg *alg);
struct crypto_skcipher *gpucrypt_fallback_alloc(const char *name, u32 mask);
int gpucrypt_fallback_forward(struct skcipher_request *req, bool decrypt);
int gpucrypt_fallback_wait(struct skcipher_request *req, u8 *data, unsigned int length, u8 *iv,
			   bool decrypt);

/*
 * Returns what its caller is to be told.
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

/* costs.c. A CPU's driver is timed on requests of so many sizes. */
#define GPUCRYPT_SIZES 2

static inline unsigned int gpucrypt_size_bytes(unsigned int size)
{
	return size ? GPUCRYPT_PAGE : GPUCRYPT_ROW;
}

struct gpucrypt_costs gpucrypt_costs_of(enum gpucrypt_op op, unsigned int size);
int gpucrypt_costs_init(struct gpucrypt_tfm *tfm, struct gpucrypt_alg *alg);

/* xts_iv.c */
int gpucrypt_xts_iv_init(struct gpucrypt_tfm *tfm, const char *cipher);
void gpucrypt_xts_iv_free(struct gpucrypt_tfm *tfm);
int gpucrypt_xts_iv_setkey(struct gpucrypt_tfm *tfm, const u8 *key, unsigned int length);
void gpucrypt_xts_iv_output(const struct gpucrypt_tfm *tfm, u8 *output, const u8 *iv,
			    unsigned int length);

#endif /* GPUCRYPT_SKCIPHER_H */
