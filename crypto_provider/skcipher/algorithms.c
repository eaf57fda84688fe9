// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of algorithms. drivers.c gives each row its functions, and registers it. */
#include <linux/module.h>

#include "../core/params.h"
#include "algorithms.h"

/* KERN_DRIVER_ONLY keeps away fscrypt, which waits for each request. */
#define ROW(mode_id, mode_name, cipher_name, shortest_key, longest_key)			\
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
