// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Times a CPU driver beside the copies that offloading would take in its place. Where it
 * is as cheap as those, offload=auto never tries the GPU, and the key stays in the kernel.
 */
#include <linux/ktime.h>
#include <linux/slab.h>

#include "skcipher/skcipher.h"

/* An interruption only adds time, so the best of a few counts. */
#define TRIES 8

/* The latest measurement of each. */
static struct gpucrypt_costs costs_by_op[GPUCRYPT_OP_COUNT][GPUCRYPT_SIZES];

struct gpucrypt_costs gpucrypt_costs_of(enum gpucrypt_op op, unsigned int size)
{
	return (struct gpucrypt_costs){ READ_ONCE(costs_by_op[op][size].cipher_ns),
					READ_ONCE(costs_by_op[op][size].copies_ns) };
}

/* What ahead.c does to a request. */
static void copy_and_sum(u8 *buffer, unsigned int length)
{
	u8 *other = buffer + GPUCRYPT_PAGE;
	bool vectors = gpucrypt_vectors_begin();
	unsigned int at;

	for (at = 0; at < 3 * length; at += GPUCRYPT_ROW)
		gpucrypt_copy_row(vectors, at, other + (at & (length - 1)), buffer, buffer);
	gpucrypt_vectors_end(vectors);
}

/* Returns nanoseconds for a request, or an error. Without @req it times the copies. */
static int time_request(struct skcipher_request *req, u8 *buffer, unsigned int length, bool decrypt)
{
	/* A short request can take less than reading the clock does. */
	const unsigned int repeats = 2 * GPUCRYPT_PAGE / length;
	u64 best = INT_MAX, start;
	int try, i, err = 0;

	for (try = 0; try < TRIES && !err; try++) {
		start = ktime_get_ns();
		for (i = 0; i < repeats && !err; i++) {
			if (req)
				err = gpucrypt_fallback_wait(req, buffer, length,
							     buffer + GPUCRYPT_PAGE, decrypt);
			else
				copy_and_sum(buffer, length);
		}
		best = min(best, ktime_get_ns() - start);
		cond_resched();
	}
	return err ?: (int)((u32)best / repeats + 1);
}

static int time_all(struct skcipher_request *req, const struct gpucrypt_alg *alg, u8 *buffer)
{
	unsigned int size, length;
	int decrypt, ns;

	for (size = 0; size < GPUCRYPT_SIZES; size++) {
		length = gpucrypt_size_bytes(size);
		for (decrypt = 0; decrypt < 2; decrypt++) {
			struct gpucrypt_costs *costs = &costs_by_op[alg->ops[decrypt]][size];

			ns = time_request(req, buffer, length, decrypt);
			if (ns < 0)
				return ns;
			WRITE_ONCE(costs->cipher_ns, ns);
			WRITE_ONCE(costs->copies_ns, time_request(NULL, buffer, length, decrypt));
		}
	}
	return 0;
}

static void apply_costs(struct gpucrypt_direction *direction, enum gpucrypt_op op)
{
	int size = GPUCRYPT_SIZES - 1;

	direction->cipher_ns = costs_by_op[op][size].cipher_ns;
	direction->least_length = U32_MAX;
	for (; size >= 0 && gpucrypt_can_gain(op, costs_by_op[op][size]); size--)
		direction->least_length = gpucrypt_size_bytes(size);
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
		apply_costs(&tfm->client.directions[decrypt], alg->ops[decrypt]);
	mutex_unlock(&timing_lock);
	return err;
}
