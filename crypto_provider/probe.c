// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Sends every mode, direction and key size through a worker, and compares with
 * the CPU. The kernel's own self-tests cannot do this: they ran before there was
 * a worker. An engine has one route for a lone request and another for a batch,
 * so each case goes alone, and then each ring gets all of them at once.
 */
#include <crypto/aes.h>
#include <linux/delay.h>
#include <linux/random.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "fallback.h"
#include "probe.h"
#include "skcipher.h"

#define KEY_SIZES	3
#define KEYS		(GPUCRYPT_MODE_COUNT * KEY_SIZES)
/* Each key encrypts and decrypts, and does each with two lengths in a row. */
#define CASES_PER_KEY	4
#define CASES		(KEYS * CASES_PER_KEY)

struct probe_case {
	struct skcipher_request *req;
	enum gpucrypt_op op;
	unsigned int length;
	u8 *actual, *expected;
	u8 iv[GPUCRYPT_IV_BYTES];
	struct scatterlist list;
	struct crypto_wait wait;
};

struct probe {
	struct crypto_skcipher *tfms[KEYS];
	struct probe_case cases[CASES];
	struct gpucrypt_request *requests[CASES];
};

static const struct gpucrypt_alg *alg_of_key(unsigned int key)
{
	return &gpucrypt_algs[key / KEY_SIZES];
}

static int make_key(struct probe *probe, unsigned int number)
{
	const struct skcipher_alg *alg = &alg_of_key(number)->skcipher;
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(alg->base.cra_driver_name, 0, 0);
	u8 key[GPUCRYPT_MAX_KEY];

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	probe->tfms[number] = tfm;
	get_random_bytes(key, sizeof(key));
	return crypto_skcipher_setkey(tfm, key, alg->min_keysize / 2 * (2 + number % KEY_SIZES));
}

static int make_case(struct probe *probe, unsigned int number, unsigned int longest)
{
	static const unsigned int lengths[KEY_SIZES] = { 517, 8191, 4096 };
	unsigned int key = number / CASES_PER_KEY;
	const struct gpucrypt_alg *alg = alg_of_key(key);
	struct probe_case *c = &probe->cases[number];

	c->op = number & 2 ? alg->decrypt : alg->encrypt;
	c->length = number & 1 ? 512 : min(lengths[key % KEY_SIZES], longest);
	if (alg->whole_blocks)
		c->length = round_down(c->length, AES_BLOCK_SIZE);
	c->req = skcipher_request_alloc(probe->tfms[key], GFP_KERNEL);
	c->actual = kmalloc(c->length, GFP_KERNEL);
	c->expected = kmalloc(c->length, GFP_KERNEL);
	return c->req && c->actual && c->expected ? 0 : -ENOMEM;
}

static void free_probe(struct probe *probe)
{
	unsigned int i;

	for (i = 0; i < CASES; i++) {
		skcipher_request_free(probe->cases[i].req);
		kfree(probe->cases[i].actual);
		kfree(probe->cases[i].expected);
	}
	for (i = 0; i < KEYS; i++)
		if (probe->tfms[i])
			crypto_free_skcipher(probe->tfms[i]);
	kfree(probe);
}

static struct gpucrypt_request *make_request(struct probe_case *c, u8 *data, u8 *iv)
{
	struct gpucrypt_request *r;

	crypto_init_wait(&c->wait);
	sg_init_one(&c->list, data, c->length);
	skcipher_request_set_callback(c->req, CRYPTO_TFM_REQ_MAY_BACKLOG | CRYPTO_TFM_REQ_MAY_SLEEP,
				      crypto_req_done, &c->wait);
	skcipher_request_set_crypt(c->req, &c->list, &c->list, c->length, iv);
	r = gpucrypt_request_init(c->req, c->op);
	r->probe = true;
	return r;
}

/* Inputs are new each time, or a worker that repeats its answers would pass. */
static int prepare_case(struct probe *probe, unsigned int number)
{
	struct probe_case *c = &probe->cases[number];
	u8 iv[GPUCRYPT_IV_BYTES];
	int err;

	get_random_bytes(c->actual, c->length);
	memcpy(c->expected, c->actual, c->length);
	/* All ones after the first byte make CTR carry through its whole counter. */
	memset(c->iv, 0xff, sizeof(c->iv));
	get_random_bytes(c->iv, number / CASES_PER_KEY % KEY_SIZES ? sizeof(c->iv) : 1);
	memcpy(iv, c->iv, sizeof(iv));
	err = crypto_wait_req(gpucrypt_fallback_run(make_request(c, c->expected, iv)), &c->wait);
	probe->requests[number] = make_request(c, c->actual, c->iv);
	return err;
}

/* Returns how many it sent. A serving worker's ring or key table can be full for a while. */
static unsigned int send(struct gpucrypt_queue *queue, struct gpucrypt_request **requests,
			 unsigned int count)
{
	unsigned long deadline = jiffies + 2 * gpucrypt_timeout();
	unsigned int sent;

	while (!(sent = gpucrypt_queue_submit_batch(queue, requests, count)) &&
	       !gpucrypt_attachment_ended(queue->attachment) && time_before(jiffies, deadline))
		usleep_range(50, 500);
	return sent;
}

/* Sends the cases from @first up to @end in as few batches as the ring allows. */
static int run_cases(struct probe *probe, struct gpucrypt_queue *queue, unsigned int first,
		     unsigned int end)
{
	unsigned int i, sent;
	int err = 0;

	for (i = first; i < end && !err; i++)
		err = prepare_case(probe, i);
	for (i = first; i < end && !err;) {
		sent = send(queue, &probe->requests[i], end - i);
		if (!sent)
			err = -EAGAIN;
		for (; sent; sent--, i++)
			err = crypto_wait_req(-EINPROGRESS, &probe->cases[i].wait) ?: err;
	}
	for (i = first; i < end && !err; i++)
		if (memcmp(probe->cases[i].actual, probe->cases[i].expected, probe->cases[i].length))
			return -EBADMSG;
	/* Then it may have been the CPU that answered. */
	return gpucrypt_attachment_ended(queue->attachment) ? -ESHUTDOWN : err;
}

/* Returns -EBADMSG for a wrong answer. No other error says anything about the worker's results. */
int gpucrypt_probe(struct gpucrypt_attachment *attachment)
{
	const struct gpucrypt_geometry *geometry = &attachment->arena.geometry;
	struct probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	unsigned int rings = geometry->ring_count, i;
	int err = 0;

	if (!probe)
		return -ENOMEM;
	for (i = 0; i < KEYS && !err; i++)
		err = make_key(probe, i);
	for (i = 0; i < CASES && !err; i++)
		err = make_case(probe, i, geometry->ring_depth * GPUCRYPT_PAGE);
	for (i = 0; i < CASES && !err; i += 2)
		err = run_cases(probe, &attachment->queues[i / 2 % rings], i, i + 1);
	for (i = 0; i < rings && !err; i++)
		err = run_cases(probe, &attachment->queues[i], 0, CASES);
	free_probe(probe);
	return err;
}
