// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Sends every mode, direction and key size through a worker, on each of its
 * rings, and compares with the CPU. The kernel's own self-tests cannot do this:
 * they ran before there was a worker.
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
#define CASES		(GPUCRYPT_MODE_COUNT * 2 * KEY_SIZES)
#define MAX_LENGTH	8192U

struct probe_buffers {
	u8 data[2][MAX_LENGTH];
	u8 iv[2][GPUCRYPT_IV_BYTES];
	u8 key[GPUCRYPT_MAX_KEY];
};

/* A serving worker's ring or key table can be full for a while. */
static int offload(struct gpucrypt_queue *queue, struct gpucrypt_request *r)
{
	unsigned long deadline = jiffies + 2 * gpucrypt_timeout();

	r->probe = true;
	while (gpucrypt_queue_submit(queue, r) != GPUCRYPT_STAT_OFFLOADED) {
		if (gpucrypt_attachment_ended(queue->attachment) || time_after(jiffies, deadline))
			return -EAGAIN;
		usleep_range(50, 500);
	}
	return -EINPROGRESS;
}

/* On the CPU if there is no queue. */
static int crypt(struct crypto_skcipher *tfm, struct gpucrypt_queue *queue, enum gpucrypt_op op,
		 u8 *data, unsigned int length, u8 *iv)
{
	struct skcipher_request *req = skcipher_request_alloc(tfm, GFP_KERNEL);
	struct gpucrypt_request *r;
	DECLARE_CRYPTO_WAIT(wait);
	struct scatterlist list;
	int err;

	if (!req)
		return -ENOMEM;
	sg_init_one(&list, data, length);
	skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG | CRYPTO_TFM_REQ_MAY_SLEEP,
				      crypto_req_done, &wait);
	skcipher_request_set_crypt(req, &list, &list, length, iv);
	r = gpucrypt_request_init(req, op);
	err = crypto_wait_req(queue ? offload(queue, r) : gpucrypt_fallback_run(r), &wait);
	skcipher_request_free(req);
	return err;
}

static int run_case(struct gpucrypt_queue *queue, unsigned int number, struct probe_buffers *b)
{
	static const unsigned int lengths[KEY_SIZES] = { 517, MAX_LENGTH - 1, 4096 };
	const struct gpucrypt_alg *alg = &gpucrypt_algs[number / (2 * KEY_SIZES)];
	enum gpucrypt_op op = number / KEY_SIZES % 2 ? alg->decrypt : alg->encrypt;
	unsigned int size = number % KEY_SIZES;
	unsigned int key_bytes = alg->skcipher.min_keysize / 2 * (2 + size);
	unsigned int length = min(lengths[size], queue->ring.depth * GPUCRYPT_PAGE);
	struct crypto_skcipher *tfm;
	int err;

	if (alg->whole_blocks)
		length = round_down(length, AES_BLOCK_SIZE);
	get_random_bytes(b->key, key_bytes);
	get_random_bytes(b->data[0], length);
	/* All ones after the first byte make CTR carry through its whole counter. */
	memset(b->iv[0], 0xff, GPUCRYPT_IV_BYTES);
	get_random_bytes(b->iv[0], size ? GPUCRYPT_IV_BYTES : 1);
	memcpy(b->data[1], b->data[0], length);
	memcpy(b->iv[1], b->iv[0], GPUCRYPT_IV_BYTES);

	tfm = crypto_alloc_skcipher(alg->skcipher.base.cra_driver_name, 0, 0);
	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	err = crypto_skcipher_setkey(tfm, b->key, key_bytes);
	if (err == -EINVAL && key_bytes == 2 * AES_KEYSIZE_192)
		err = 0;	/* FIPS mode has no XTS-AES-192. */
	else if (!err)
		err = crypt(tfm, NULL, op, b->data[0], length, b->iv[0]) ?:
		      crypt(tfm, queue, op, b->data[1], length, b->iv[1]);
	crypto_free_skcipher(tfm);
	if (!err && (memcmp(b->data[0], b->data[1], length) ||
		     memcmp(b->iv[0], b->iv[1], GPUCRYPT_IV_BYTES)))
		return -EBADMSG;
	return err;
}

/* Returns -EBADMSG for a wrong answer. */
int gpucrypt_probe(struct gpucrypt_attachment *attachment)
{
	struct probe_buffers *buffers = kmalloc(sizeof(*buffers), GFP_KERNEL);
	unsigned int rings = attachment->arena.geometry.ring_count, i;
	int err = buffers ? 0 : -ENOMEM;

	for (i = 0; !err && i < max_t(unsigned int, CASES, rings); i++) {
		err = run_case(&attachment->queues[i % rings], i % CASES, buffers);
		/* Then it was the CPU that answered. */
		if (gpucrypt_attachment_ended(attachment))
			err = -ESHUTDOWN;
	}
	kfree(buffers);
	return err;
}
