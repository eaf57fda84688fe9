// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Sends examples of the ciphers through a worker, and compares with the CPU. The kernel's own
 * self-tests cannot do this: they ran before there was a worker. Each algorithm goes with three
 * keys, in both directions, and the rings take turns.
 */
#include <linux/random.h>
#include <linux/slab.h>

#include "skcipher/skcipher.h"
#include "worker/worker.h"

#define LONGEST (3 * GPUCRYPT_PAGE)

/* One for each key, from the shortest to the longest. */
static const struct example {
	unsigned int length;
	unsigned int sector_bytes;
} examples[] = { { 528 }, { 2 * GPUCRYPT_PAGE + 1040 }, { GPUCRYPT_PAGE, GPUCRYPT_ROW } };

struct probe {
	u8 input[LONGEST], actual[LONGEST];
	u8 *expected;	/* in one piece, for the CPU's driver */
	struct gpucrypt_attachment *attachment;
	unsigned int turn;
	struct skcipher_request *on_cpu;
	struct gpucrypt_key key;
	u64 iv[2];
};

static int ask_cpu(struct probe *probe, const struct gpucrypt_message *message, bool decrypt)
{
	unsigned int step = message->sector_bytes ?: message->length, at;
	int err = 0;

	memcpy(probe->expected, probe->input, message->length);
	for (at = 0; at < message->length && !err; at += step) {
		probe->iv[0] = message->iv[0] + at / step;
		probe->iv[1] = message->iv[1];
		err = gpucrypt_fallback_wait(probe->on_cpu, probe->expected + at, step,
					     (u8 *)probe->iv, decrypt);
	}
	return err;
}

/* It waits out a ring that is in use, a full key table and a reset, which has its own time-out. */
static int ask_worker(struct probe *probe, const struct gpucrypt_message *message,
		      enum gpucrypt_op op)
{
	struct gpucrypt_attachment *attachment = probe->attachment;
	struct gpucrypt_wait wait;

	for (gpucrypt_wait_begin(&wait); !gpucrypt_wait_is_over(&wait); gpucrypt_wait_pause(&wait)) {
		struct gpucrypt_job job = {
			.message = *message,
			.op = op,
			.key = &probe->key,
			.ring = &attachment->rings[probe->turn++ % attachment->arena.geometry.ring_count],
		};

		if (gpucrypt_wait_for_job(&job) == GPUCRYPT_STAT_OFFLOADED)
			return memcmp(probe->actual, probe->expected, message->length) ? -EBADMSG : 0;
		if (job.message.failed)
			return -EBADMSG;
		if (gpucrypt_attachment_ended(attachment))
			return -ESHUTDOWN;
		if (gpucrypt_attachment_is_resetting(attachment))
			wait.deadline = jiffies + gpucrypt_timeout();
	}
	return -EAGAIN;
}

/* Inputs are new each time, or a worker that repeats its answers would pass. */
static int try_key(struct probe *probe, const struct gpucrypt_alg *alg, unsigned int size)
{
	unsigned int shortest = alg->skcipher.min_keysize, longest = alg->skcipher.max_keysize;
	unsigned int length = shortest + size * (longest - shortest) / (ARRAY_SIZE(examples) - 1);
	struct gpucrypt_message message = { probe->input, probe->actual, examples[size].length, 0,
					    examples[size].sector_bytes };
	int decrypt, err;

	/* All ones after the first byte make CTR carry through its whole counter. */
	memset(message.iv, 0xff, sizeof(message.iv));
	get_random_bytes(message.iv, size ? sizeof(message.iv) : 1);
	get_random_bytes(probe->input, LONGEST);
	gpucrypt_keys_set(&probe->key, probe->input + LONGEST - length, length);
	err = crypto_skcipher_setkey(crypto_skcipher_reqtfm(probe->on_cpu), probe->key.bytes, length);
	for (decrypt = 0; decrypt < 2 && !err; decrypt++)
		err = ask_cpu(probe, &message, decrypt) ?:
		      ask_worker(probe, &message, alg->ops[decrypt]);
	gpucrypt_erasure_forget(&probe->key, GPUCRYPT_KEY_PUBLIC, GPUCRYPT_KEY_REPLACED);
	return err;
}

static int try_algorithm(struct probe *probe, const struct gpucrypt_alg *alg)
{
	struct crypto_skcipher *cpu = gpucrypt_fallback_alloc(alg->name, CRYPTO_NOLOAD);
	unsigned int size;
	int err;

	if (IS_ERR(cpu))
		return PTR_ERR(cpu);
	probe->on_cpu = skcipher_request_alloc(cpu, GFP_KERNEL);
	err = probe->on_cpu ? 0 : -ENOMEM;
	for (size = 0; size < ARRAY_SIZE(examples) && !err; size++)
		err = try_key(probe, alg, size);
	skcipher_request_free(probe->on_cpu);
	crypto_free_skcipher(cpu);
	return err;
}

/* Returns -EBADMSG for a wrong answer. No other error says anything about the worker's results. */
int gpucrypt_probe(struct gpucrypt_attachment *attachment)
{
	struct probe *probe = kvzalloc(sizeof(*probe), GFP_KERNEL);
	int i, err;

	if (!probe)
		return -ENOMEM;
	probe->attachment = attachment;
	probe->expected = kmalloc(LONGEST, GFP_KERNEL);
	err = probe->expected ? 0 : -ENOMEM;
	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT && !err; i++)
		if (READ_ONCE(gpucrypt_algs[i].registered) &&
		    attachment->algorithms & GPUCRYPT_ALGORITHM_BIT(i))
			err = try_algorithm(probe, &gpucrypt_algs[i]);
	kfree(probe->expected);
	kvfree(probe);
	return err;
}
