// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The probe's jobs: three key sizes and both directions of each algorithm, alone and in a run. */
#include <linux/random.h>
#include <linux/slab.h>

#include "skcipher/skcipher.h"

#define KEY_SIZES	3
#define MOST_KEYS	(GPUCRYPT_ALGORITHM_COUNT * KEY_SIZES)
#define JOBS_PER_KEY	(2 * GPUCRYPT_EXAMPLES_PER_CASE)
#define MOST_JOBS	(MOST_KEYS * JOBS_PER_KEY)

struct example_set {
	struct gpucrypt_examples examples;
	unsigned int keys;
	struct crypto_skcipher *tfms[MOST_KEYS];
	struct gpucrypt_job *jobs[MOST_JOBS];
	u8 ivs[MOST_JOBS][GPUCRYPT_IV_BYTES];
};

static int add_job(struct example_set *set, struct crypto_skcipher *tfm, unsigned int length,
		   bool decrypt, bool carries)
{
	struct skcipher_request *req = skcipher_request_alloc(tfm, GFP_KERNEL);
	u8 *iv = set->ivs[set->examples.count];

	if (!req)
		return -ENOMEM;
	/* All ones after the first byte make CTR carry through its whole counter. */
	memset(iv, 0xff, GPUCRYPT_IV_BYTES);
	get_random_bytes(iv, carries ? 1 : GPUCRYPT_IV_BYTES);
	skcipher_request_set_crypt(req, NULL, NULL, length, iv);
	set->jobs[set->examples.count++] = gpucrypt_request_make_job(req, decrypt);
	return 0;
}

/* @size counts the key sizes from the shortest to the longest. */
static int add_key(struct example_set *set, const struct gpucrypt_alg *alg, unsigned int size,
		   unsigned int longest)
{
	static const unsigned int lengths[KEY_SIZES] = { 517, 8191, 4096 };
	const struct skcipher_alg *driver = &alg->skcipher;
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(driver->base.cra_driver_name, 0, 0);
	unsigned int step = (driver->max_keysize - driver->min_keysize) / (KEY_SIZES - 1);
	unsigned int length = min(lengths[size], longest), i;
	u8 key[GPUCRYPT_MAX_KEY];
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	set->tfms[set->keys++] = tfm;
	get_random_bytes(key, sizeof(key));
	err = crypto_skcipher_setkey(tfm, key, driver->min_keysize + size * step);
	if (alg->mode == GPUCRYPT_CBC || alg->mode == GPUCRYPT_ECB)
		length = round_down(length, GPUCRYPT_BLOCK);
	for (i = 0; i < JOBS_PER_KEY && !err; i++)
		err = add_job(set, tfm, i % GPUCRYPT_EXAMPLES_PER_CASE ? GPUCRYPT_SECTOR : length,
			      i >= GPUCRYPT_EXAMPLES_PER_CASE, !size);
	return err;
}

struct gpucrypt_examples *gpucrypt_examples_make(u64 algorithms, unsigned int longest)
{
	struct example_set *set = kzalloc(sizeof(*set), GFP_KERNEL);
	unsigned int i;
	int err = 0;

	if (!set)
		return ERR_PTR(-ENOMEM);
	set->examples.jobs = set->jobs;
	for (i = 0; i < MOST_KEYS && !err; i++) {
		const struct gpucrypt_alg *alg = &gpucrypt_algs[i / KEY_SIZES];

		if (READ_ONCE(alg->registered) && algorithms & GPUCRYPT_ALGORITHM_BIT(i / KEY_SIZES))
			err = add_key(set, alg, i % KEY_SIZES, longest);
	}
	if (!err)
		return &set->examples;
	gpucrypt_examples_free(&set->examples);
	return ERR_PTR(err);
}

void gpucrypt_examples_free(struct gpucrypt_examples *examples)
{
	struct example_set *set = container_of(examples, struct example_set, examples);
	unsigned int i;

	for (i = 0; i < examples->count; i++)
		skcipher_request_free(gpucrypt_request_of(set->jobs[i])->outer);
	for (i = 0; i < set->keys; i++)
		crypto_free_skcipher(set->tfms[i]);
	kfree(set);
}
