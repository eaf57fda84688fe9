// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of algorithms, and the life of a transform. */
#include <crypto/internal/cipher.h>
#include <crypto/sha2.h>
#include <crypto/xts.h>
#include <linux/module.h>

#include "skcipher/skcipher.h"

/* KERN_DRIVER_ONLY keeps away fscrypt, which waits for each request. */
#define ROW(mode_id, mode_name, cipher_name, shortest_key, longest_key)			\
	.name = mode_name "(" cipher_name ")",						\
	.cipher = cipher_name,								\
	.mode = mode_id,								\
	.skcipher = {									\
		.base = {								\
			.cra_name = mode_name "(" cipher_name ")",			\
			.cra_driver_name = "gpu-" mode_name "-" cipher_name,		\
			.cra_flags = CRYPTO_ALG_ASYNC | CRYPTO_ALG_NEED_FALLBACK |	\
				     CRYPTO_ALG_KERN_DRIVER_ONLY,			\
			.cra_blocksize = mode_id == GPUCRYPT_CTR ? 1 : GPUCRYPT_BLOCK,	\
			.cra_ctxsize = sizeof(struct gpucrypt_tfm),			\
			.cra_module = THIS_MODULE,					\
		},									\
		.min_keysize = (shortest_key),						\
		.max_keysize = (longest_key),						\
		.ivsize = mode_id == GPUCRYPT_ECB ? 0 : GPUCRYPT_BLOCK,			\
		.chunksize = GPUCRYPT_BLOCK,						\
	}

struct gpucrypt_alg gpucrypt_algs[GPUCRYPT_ALGORITHM_COUNT] = {
	[GPUCRYPT_XTS_AES] = {
		ROW(GPUCRYPT_XTS, "xts", "aes", 32, 64),
		.ops = { GPUCRYPT_OP_XTS_ENCRYPT, GPUCRYPT_OP_XTS_DECRYPT },
		.priority = 1000,
	},
	[GPUCRYPT_CBC_AES] = {
		ROW(GPUCRYPT_CBC, "cbc", "aes", 16, 32),
		.ops = { GPUCRYPT_OP_CBC_ENCRYPT, GPUCRYPT_OP_CBC_DECRYPT },
		.priority = 1000,
	},
	/* Below the generic C code: a high ctr(aes) would capture the kernel's DRBG. */
	[GPUCRYPT_CTR_AES] = {
		ROW(GPUCRYPT_CTR, "ctr", "aes", 16, 32),
		.ops = { GPUCRYPT_OP_CTR, GPUCRYPT_OP_CTR },
		.priority = 50,
	},
	[GPUCRYPT_ECB_AES] = {
		ROW(GPUCRYPT_ECB, "ecb", "aes", 16, 32),
		.ops = { GPUCRYPT_OP_ECB_ENCRYPT, GPUCRYPT_OP_ECB_DECRYPT },
		.priority = 50,
	},
	[GPUCRYPT_XTS_SERPENT] = {
		ROW(GPUCRYPT_XTS, "xts", "serpent", 0, 64),
		.ops = { GPUCRYPT_OP_SERPENT_ENCRYPT, GPUCRYPT_OP_SERPENT_DECRYPT },
		.priority = 1000,
		.optional = true,
	},
	[GPUCRYPT_XTS_TWOFISH] = {
		ROW(GPUCRYPT_XTS, "xts", "twofish", 32, 64),
		.ops = { GPUCRYPT_OP_TWOFISH_ENCRYPT, GPUCRYPT_OP_TWOFISH_DECRYPT },
		.priority = 1000,
		.optional = true,
	},
	[GPUCRYPT_XTS_CAMELLIA] = {
		ROW(GPUCRYPT_XTS, "xts", "camellia", 32, 64),
		.ops = { GPUCRYPT_OP_CAMELLIA_ENCRYPT, GPUCRYPT_OP_CAMELLIA_DECRYPT },
		.priority = 1000,
		.optional = true,
	},
	[GPUCRYPT_XTS_SM4] = {
		ROW(GPUCRYPT_XTS, "xts", "sm4", 32, 32),
		.ops = { GPUCRYPT_OP_SM4_ENCRYPT, GPUCRYPT_OP_SM4_DECRYPT },
		.priority = 1000,
		.optional = true,
	},
};

static int priority_set(const char *text, const struct kernel_param *param)
{
	return gpucrypt_params_set_number(text, param, 0, GPUCRYPT_MAX_PRIORITY);
}

static const struct kernel_param_ops priority_ops = { .set = priority_set, .get = param_get_uint };

#define PRIORITY_PARAM(name, algorithm, text)						\
	module_param_cb(name, &priority_ops, &gpucrypt_algs[algorithm].priority, 0444);	\
	MODULE_PARM_DESC(name, "Priority of " text)

PRIORITY_PARAM(xts_priority, GPUCRYPT_XTS_AES, "gpu-xts-aes (default 1000)");
PRIORITY_PARAM(cbc_priority, GPUCRYPT_CBC_AES, "gpu-cbc-aes (default 1000)");
PRIORITY_PARAM(ctr_priority, GPUCRYPT_CTR_AES, "gpu-ctr-aes (default 50)");
PRIORITY_PARAM(ecb_priority, GPUCRYPT_ECB_AES, "gpu-ecb-aes (default 50)");
PRIORITY_PARAM(serpent_priority, GPUCRYPT_XTS_SERPENT, "gpu-xts-serpent (default 1000)");
PRIORITY_PARAM(twofish_priority, GPUCRYPT_XTS_TWOFISH, "gpu-xts-twofish (default 1000)");
PRIORITY_PARAM(camellia_priority, GPUCRYPT_XTS_CAMELLIA, "gpu-xts-camellia (default 1000)");
PRIORITY_PARAM(sm4_priority, GPUCRYPT_XTS_SM4, "gpu-xts-sm4 (default 1000)");

static void forget_key(struct gpucrypt_tfm *tfm, enum gpucrypt_key_end end)
{
	gpucrypt_erasure_forget(&tfm->client.key, gpucrypt_client_owner(&tfm->client), end);
}

static void exit_tfm(struct crypto_skcipher *skcipher)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);

	gpucrypt_clients_remove(&tfm->client);
	forget_key(tfm, GPUCRYPT_KEY_FREED);
	crypto_free_cipher(tfm->client.essiv);
	gpucrypt_xts_iv_free(tfm);
	crypto_free_skcipher(tfm->fallback);
}

/* This never waits for modprobe, which may need the very volume that is being resumed. */
static int init_tfm(struct crypto_skcipher *skcipher, struct gpucrypt_alg *alg)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);
	int err;

	err = alg->optional ? gpucrypt_fallback_prefer_vector(alg, CRYPTO_NOLOAD) : 0;
	if (err)
		return err;
	tfm->fallback = gpucrypt_fallback_alloc(alg->name, CRYPTO_NOLOAD);
	if (IS_ERR(tfm->fallback))
		return PTR_ERR(tfm->fallback);
	tfm->fallback_is_async = crypto_skcipher_tfm(tfm->fallback)->__crt_alg->cra_flags &
				 CRYPTO_ALG_ASYNC;
	tfm->client.fallback_name = crypto_skcipher_driver_name(tfm->fallback);
	tfm->mode = alg->mode;
	tfm->ops[0] = alg->ops[0];
	tfm->ops[1] = alg->ops[1];
	crypto_skcipher_set_reqsize(skcipher, gpucrypt_request_size(tfm->fallback));
	err = gpucrypt_clients_add(&tfm->client, alg - gpucrypt_algs) ?:
	      gpucrypt_costs_init(tfm, alg);
	if (!err && alg->mode == GPUCRYPT_XTS)
		err = gpucrypt_xts_iv_init(tfm, alg->cipher);
	if (err)
		exit_tfm(skcipher);
	return err;
}

static int init_plain(struct crypto_skcipher *skcipher)
{
	return init_tfm(skcipher, container_of(crypto_skcipher_alg(skcipher), struct gpucrypt_alg,
					       skcipher));
}

static int init_essiv(struct crypto_skcipher *skcipher)
{
	struct gpucrypt_alg *alg = container_of(crypto_skcipher_alg(skcipher), struct gpucrypt_alg,
						essiv);
	struct crypto_cipher *cipher = crypto_alloc_cipher(alg->cipher, 0, CRYPTO_NOLOAD);
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);
	int err = PTR_ERR_OR_ZERO(cipher) ?: init_tfm(skcipher, alg);

	if (!err)
		tfm->client.essiv = cipher;
	else if (!IS_ERR(cipher))
		crypto_free_cipher(cipher);
	return err;
}

/* ESSIV encrypts each IV under the hash of the whole key. */
static int set_essiv_key(struct crypto_cipher *cipher, const u8 *key, unsigned int length)
{
	u8 hash[SHA256_DIGEST_SIZE];
	int err;

	if (!cipher)
		return 0;
	sha256(key, length, hash);
	err = crypto_cipher_setkey(cipher, hash, sizeof(hash));
	memzero_explicit(hash, sizeof(hash));
	return err;
}

/* The fallback decides which lengths are valid. */
static int setkey(struct crypto_skcipher *skcipher, const u8 *key, unsigned int length)
{
	struct gpucrypt_tfm *tfm = crypto_skcipher_ctx(skcipher);
	int err;

	forget_key(tfm, GPUCRYPT_KEY_REPLACED);
	err = tfm->mode == GPUCRYPT_XTS ? xts_verify_key(skcipher, key, length) : 0;
	if (err)
		return err;

	crypto_skcipher_clear_flags(tfm->fallback, CRYPTO_TFM_REQ_MASK);
	crypto_skcipher_set_flags(tfm->fallback,
				  crypto_skcipher_get_flags(skcipher) & CRYPTO_TFM_REQ_MASK);
	err = crypto_skcipher_setkey(tfm->fallback, key, length) ?:
	      gpucrypt_xts_iv_setkey(tfm, key, length) ?:
	      set_essiv_key(tfm->client.essiv, key, length);
	if (!err)
		gpucrypt_keys_set(&tfm->client.key, key, length);
	return err;
}

/* If the CPU's driver has the higher priority, the essiv template is left to build on that. */
static bool wants_essiv(const struct gpucrypt_alg *alg)
{
	unsigned int keys = alg->mode == GPUCRYPT_XTS ? 2 : 1;
	struct crypto_skcipher *cpu;
	bool wins;

	if (alg->mode == GPUCRYPT_ECB || alg->skcipher.max_keysize / keys < SHA256_DIGEST_SIZE)
		return false;
	cpu = gpucrypt_fallback_alloc(alg->name, CRYPTO_NOLOAD);
	if (IS_ERR(cpu))
		return false;
	wins = alg->priority > crypto_skcipher_tfm(cpu)->__crt_alg->cra_priority;
	crypto_free_skcipher(cpu);
	return wins;
}

/*
 * The essiv template would hide dm-crypt's request from us, so we take the names that its instance
 * would get. Nobody may then fail to find ours and build that instance, as fscrypt would if this
 * had KERN_DRIVER_ONLY. Its requests stay on the CPU all the same.
 */
static int register_essiv(struct gpucrypt_alg *alg)
{
	struct crypto_alg *base = &alg->essiv.base;
	int err;

	alg->essiv = alg->skcipher;
	alg->essiv.init = init_essiv;
	base->cra_flags &= ~CRYPTO_ALG_KERN_DRIVER_ONLY;
	snprintf(base->cra_name, sizeof(base->cra_name), "essiv(%s,sha256)", alg->name);
	snprintf(base->cra_driver_name, sizeof(base->cra_driver_name), "essiv(%.32s,sha256)",
		 alg->skcipher.base.cra_driver_name);
	err = crypto_register_skcipher(&alg->essiv);
	alg->has_essiv = !err;
	return err;
}

int gpucrypt_alg_register(struct gpucrypt_alg *alg)
{
	int err;

	alg->skcipher.base.cra_priority = alg->priority;
	alg->skcipher.init = init_plain;
	alg->skcipher.exit = exit_tfm;
	alg->skcipher.setkey = setkey;
	alg->skcipher.encrypt = gpucrypt_encrypt;
	alg->skcipher.decrypt = gpucrypt_decrypt;
	err = !alg->has_essiv && wants_essiv(alg) ? register_essiv(alg) : 0;
	err = err ?: crypto_register_skcipher(&alg->skcipher);
	WRITE_ONCE(alg->registered, !err);
	return err;
}

void gpucrypt_alg_unregister(struct gpucrypt_alg *alg)
{
	if (alg->registered)
		crypto_unregister_skcipher(&alg->skcipher);
	if (alg->has_essiv)
		crypto_unregister_skcipher(&alg->essiv);
}
