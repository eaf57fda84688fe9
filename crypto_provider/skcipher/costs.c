// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Times a CPU driver beside the copies that offloading would take in its place. Where it
 * is as cheap as those, offload=auto never tries the GPU, and the key stays in the kernel.
 */
#include <linux/ktime.h>
#include <linux/slab.h>

#include "queue/queue.h"
#include "skcipher/skcipher.h"

/* An interruption only adds time, so the best of a few counts. */
#define TRIES 8

/* Returns nanoseconds for a request, or an error. */
static int time_cipher(struct skcipher_request *req, u8 *buffer, unsigned int length, bool decrypt)
{
	/* A short request can take less than reading the clock does. */
	const unsigned int repeats = GPUCRYPT_PAGE / length;
	struct scatterlist list;
	u64 best = INT_MAX, start;
	DECLARE_CRYPTO_WAIT(wait);
	int try, i, err = 0;

	sg_init_one(&list, buffer, length);
	skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG, crypto_req_done, &wait);
	skcipher_request_set_crypt(req, &list, &list, length, buffer + GPUCRYPT_PAGE);
	for (try = 0; try < TRIES && !err; try++) {
		start = ktime_get_ns();
		for (i = 0; i < repeats && !err; i++)
			err = crypto_wait_req(decrypt ? crypto_skcipher_decrypt(req) :
							crypto_skcipher_encrypt(req), &wait);
		best = min(best, ktime_get_ns() - start);
		cond_resched();
	}
	return err ?: (int)((u32)best / repeats + 1);
}

static int time_all(struct skcipher_request *req, const struct gpucrypt_alg *alg, u8 *buffer)
{
	unsigned int size, length;
	int decrypt, ns;
	u32 copies_ns;

	for (size = 0; size < GPUCRYPT_SIZES; size++) {
		length = gpucrypt_size_bytes(size);
		for (decrypt = 0; decrypt < 2; decrypt++) {
			ns = time_cipher(req, buffer, length, decrypt);
			if (ns < 0)
				return ns;
			copies_ns = gpucrypt_dispatch_time_copies(buffer, length);
			gpucrypt_dispatch_set_cost(alg->ops[decrypt], size,
						   (struct gpucrypt_costs){ ns, copies_ns });
		}
	}
	return 0;
}

static int measure(struct crypto_skcipher *fallback, const struct gpucrypt_alg *alg)
{
	struct skcipher_request *req = skcipher_request_alloc(fallback, GFP_KERNEL);
	u8 *buffer = kzalloc(2 * GPUCRYPT_PAGE, GFP_KERNEL);
	int err = -ENOMEM;

	if (req && buffer) {
		buffer[0] = 1;	/* The halves of an XTS key must differ. */
		err = crypto_skcipher_setkey(fallback, buffer, alg->skcipher.max_keysize) ?:
		      time_all(req, alg, buffer);
	}
	kfree(buffer);
	skcipher_request_free(req);
	return err;
}

/* Before the transform has a key. A driver is timed once, unless another takes its place. */
int gpucrypt_costs_init(struct gpucrypt_tfm *tfm, struct gpucrypt_alg *alg)
{
	const char *driver = crypto_skcipher_driver_name(tfm->fallback);
	static DEFINE_MUTEX(timing_lock);
	int err = 0, decrypt;

	mutex_lock(&timing_lock);
	if (strcmp(driver, alg->timed_driver)) {
		err = measure(tfm->fallback, alg);
		strscpy(alg->timed_driver, err ? "" : driver, sizeof(alg->timed_driver));
	}
	for (decrypt = 0; decrypt < 2; decrypt++)
		gpucrypt_dispatch_apply_costs(&tfm->client, alg->ops[decrypt], !decrypt);
	mutex_unlock(&timing_lock);
	return err;
}
