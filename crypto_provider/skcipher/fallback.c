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
	return err ?: instantiate(alg->name, 0);
}

/* This also passes on the -EINPROGRESS that tells of leaving the backlog. */
static void forward_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	skcipher_request_complete(gpucrypt_callback_data(arg), err);
}

int gpucrypt_fallback_forward(struct skcipher_request *req, bool decrypt)
{
	const struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(crypto_skcipher_reqtfm(req));
	struct gpucrypt_request *r = skcipher_request_ctx(req);
	struct skcipher_request *inner = &r->inner;

	skcipher_request_set_tfm(inner, tfm->fallback);
	skcipher_request_set_callback(inner, req->base.flags, forward_done, req);
	skcipher_request_set_crypt(inner, req->src, req->dst, req->cryptlen, req->iv);
	return decrypt ? crypto_skcipher_decrypt(inner) : crypto_skcipher_encrypt(inner);
}

/* For our own experiments, in place. @req is for a CPU's driver, and @data is from kmalloc(). */
int gpucrypt_fallback_wait(struct skcipher_request *req, u8 *data, unsigned int length, u8 *iv,
			   bool decrypt)
{
	DECLARE_CRYPTO_WAIT(wait);
	struct scatterlist list;

	sg_init_one(&list, data, length);
	skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG, crypto_req_done, &wait);
	skcipher_request_set_crypt(req, &list, &list, length, iv);
	return crypto_wait_req(decrypt ? crypto_skcipher_decrypt(req) : crypto_skcipher_encrypt(req),
			       &wait);
}
