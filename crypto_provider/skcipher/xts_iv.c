// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What an XTS request leaves in its IV. No standard says, but kcapi-enc starts
 * each chunk of a file from it, so ours must be what the displaced driver's is.
 * The xts template leaves the IV unchanged. AES-NI leaves the tweak of the block
 * that would come next, which takes one block of AES to work out.
 */
#include <crypto/internal/cipher.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "skcipher/skcipher.h"

/* MODULE_IMPORT_NS() takes a bare word in some kernels, and a string in others. */
MODULE_INFO(import_ns, "CRYPTO_INTERNAL");

struct experiment {
	u8 data[33 * GPUCRYPT_BLOCK];
	u8 key[32];
	u8 iv[GPUCRYPT_BLOCK];
	u8 expected[GPUCRYPT_BLOCK];
};

/* Multiplies by x to the power of @blocks, modulo x^128 + x^7 + x^2 + x + 1. */
static void advance_tweak(u8 *tweak, unsigned int blocks)
{
	__le64 words[2];
	u64 low, high;

	memcpy(words, tweak, sizeof(words));
	low = le64_to_cpu(words[0]);
	high = le64_to_cpu(words[1]);
	while (blocks) {
		unsigned int step = min(blocks, 56U);
		u64 overflow = high >> (64 - step);

		high = high << step | low >> (64 - step);
		low = low << step ^ overflow ^ overflow << 1 ^ overflow << 2 ^ overflow << 7;
		blocks -= step;
	}
	words[0] = cpu_to_le64(low);
	words[1] = cpu_to_le64(high);
	memcpy(tweak, words, sizeof(words));
}

/* Writes the next tweak after a request with this IV, if the CPU's driver would. */
void gpucrypt_xts_iv_output(const struct gpucrypt_tfm *tfm, u8 *output, const u8 *iv,
			    unsigned int length)
{
	if (!tfm->tweak)
		return;
	crypto_cipher_encrypt_one(tfm->tweak, output, iv);
	advance_tweak(output, length / GPUCRYPT_BLOCK);
}

/* @key is the whole XTS key. */
int gpucrypt_xts_iv_setkey(struct gpucrypt_tfm *tfm, const u8 *key, unsigned int length)
{
	return tfm->tweak ? crypto_cipher_setkey(tfm->tweak, key + length / 2, length / 2) : 0;
}

static int run_test(struct crypto_skcipher *fallback, struct experiment *test)
{
	struct skcipher_request *req = skcipher_request_alloc(fallback, GFP_KERNEL);
	int err;

	if (!req)
		return -ENOMEM;
	err = crypto_skcipher_setkey(fallback, test->key, sizeof(test->key)) ?:
	      gpucrypt_fallback_wait(req, test->data, sizeof(test->data), test->iv, false);
	skcipher_request_free(req);
	return err;
}

static int classify(struct gpucrypt_tfm *tfm, const char *cipher, struct experiment *test)
{
	struct crypto_cipher *tweak;
	int err;

	tfm->xts_iv = GPUCRYPT_XTS_IV_UNCHANGED;
	if (!memcmp(test->iv, test->expected, sizeof(test->iv)))
		return 0;
	tweak = crypto_alloc_cipher(cipher, 0, CRYPTO_NOLOAD);
	if (IS_ERR(tweak))
		return PTR_ERR(tweak);
	tfm->tweak = tweak;
	err = gpucrypt_xts_iv_setkey(tfm, test->key, sizeof(test->key));
	if (err)
		return err;
	gpucrypt_xts_iv_output(tfm, test->expected, test->expected, sizeof(test->data));
	tfm->xts_iv = memcmp(test->iv, test->expected, sizeof(test->iv)) ?
		      GPUCRYPT_XTS_IV_UNKNOWN : GPUCRYPT_XTS_IV_NEXT_TWEAK;
	return 0;
}

/* Finds out what the transform's fallback does, by trying it. Free it after a failure too. */
int gpucrypt_xts_iv_init(struct gpucrypt_tfm *tfm, const char *cipher)
{
	struct experiment *test = kzalloc(sizeof(*test), GFP_KERNEL);
	int err;

	if (!test)
		return -ENOMEM;
	test->key[0] = 1;	/* Its halves must differ. */
	err = run_test(tfm->fallback, test) ?: classify(tfm, cipher, test);
	kfree(test);
	return err;
}

void gpucrypt_xts_iv_free(struct gpucrypt_tfm *tfm)
{
	crypto_free_cipher(tfm->tweak);
}
