// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of algorithms. drivers.c gives each row its functions, and registers it. */
#include <linux/module.h>

#include "algorithms.h"

/* Templates multiply a priority by ten. */
#define MAX_PRIORITY 100000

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
};

static int priority_set(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, MAX_PRIORITY);
}

static const struct kernel_param_ops priority_ops = { .set = priority_set, .get = param_get_uint };

module_param_cb(xts_priority, &priority_ops, &gpucrypt_algs[GPUCRYPT_XTS_AES].priority, 0444);
MODULE_PARM_DESC(xts_priority, "Priority of gpu-xts-aes (default 1000)");
module_param_cb(cbc_priority, &priority_ops, &gpucrypt_algs[GPUCRYPT_CBC_AES].priority, 0444);
MODULE_PARM_DESC(cbc_priority, "Priority of gpu-cbc-aes (default 1000)");
module_param_cb(ctr_priority, &priority_ops, &gpucrypt_algs[GPUCRYPT_CTR_AES].priority, 0444);
MODULE_PARM_DESC(ctr_priority, "Priority of gpu-ctr-aes (default 50)");
module_param_cb(ecb_priority, &priority_ops, &gpucrypt_algs[GPUCRYPT_ECB_AES].priority, 0444);
MODULE_PARM_DESC(ecb_priority, "Priority of gpu-ecb-aes (default 50)");
