// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Compares a driver with the generic C cipher: bytes, error codes and output IVs, over
 * random lengths and scatterlists, in place or not, from task and softirq context.
 * XTS has no standard output IV, so that is compared with the displaced driver's.
 */
#include <crypto/skcipher.h>
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/prandom.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "../../crypto_provider/compat.h"
#include "compare.h"

#define MAX_PIECES	6
#define MAX_GAP		67
#define FILLER		0xa5
#define IV_BYTES	16

/* Data in pieces, with filler around each that must survive. */
struct scattered {
	u8 *memory;
	unsigned int size;
	struct scatterlist list[MAX_PIECES];
};

struct key_pair {
	struct crypto_skcipher *subject;
	struct crypto_skcipher *reference;
	struct crypto_skcipher *displaced;
};

struct trial {
	struct skcipher_request *req;
	struct tasklet_struct tasklet;
	struct completion done;
	atomic_t completions;
	atomic_t notices;
	int returned;
	int err;

	bool decrypt, in_place, from_softirq;
	unsigned int length;
	struct scattered src, dst;
	u8 *input, *expected, *actual;
	u8 iv[IV_BYTES + 1], first_iv[IV_BYTES], expected_iv[IV_BYTES];
	int expected_err;
};

struct run {
	const struct comparison *plan;
	struct rnd_state random;
	struct key_pair *keys;
	struct trial *trials;
};

static unsigned int below(struct run *run, unsigned int limit)
{
	return prandom_u32_state(&run->random) % limit;
}

static unsigned int random_length(struct run *run)
{
	unsigned int most = run->plan->max_length;

	switch (below(run, 6)) {
	case 0:
		return below(run, 50);
	case 1:
		return min(512U << below(run, 4), most);
	case 2:
		return below(run, most + 1);
	case 3:
		return round_down(below(run, most + 1), 16);
	default:
		return round_down(below(run, min(most, 1200U) + 1), 16);
	}
}

static int scatter(struct run *run, struct scattered *to, unsigned int length)
{
	unsigned int pieces = clamp(length, 1U, 1 + below(run, MAX_PIECES)), at = 0, i;

	to->size = length + (MAX_PIECES + 1) * MAX_GAP;
	to->memory = kmalloc(to->size, GFP_KERNEL);
	if (!to->memory)
		return -ENOMEM;
	memset(to->memory, FILLER, to->size);
	sg_init_table(to->list, pieces);
	for (i = 0; i < pieces; i++) {
		unsigned int later = pieces - 1 - i;
		unsigned int size = later ? 1 + below(run, length - later) : length;

		at += below(run, MAX_GAP);
		sg_set_buf(&to->list[i], to->memory + at, size);
		at += size;
		length -= size;
	}
	return 0;
}

/* Reads the data, and destroys it in looking at the filler. */
static bool gather(struct scattered *from, u8 *to, unsigned int length)
{
	struct scatterlist *piece;

	sg_copy_to_buffer(from->list, sg_nents(from->list), to, length);
	for (piece = from->list; piece; piece = sg_next(piece))
		memset(sg_virt(piece), FILLER, piece->length);
	return !memchr_inv(from->memory, FILLER, from->size);
}

static int compute_expected(struct trial *t, struct crypto_skcipher *reference)
{
	struct skcipher_request *req = skcipher_request_alloc(reference, GFP_KERNEL);
	struct scatterlist list;

	if (!req)
		return -ENOMEM;
	memcpy(t->expected, t->input, t->length);
	memcpy(t->expected_iv, t->first_iv, IV_BYTES);
	sg_init_one(&list, t->expected, t->length + 1);
	skcipher_request_set_callback(req, 0, NULL, NULL);
	skcipher_request_set_crypt(req, &list, &list, t->length, t->expected_iv);
	t->expected_err = t->decrypt ? crypto_skcipher_decrypt(req) : crypto_skcipher_encrypt(req);
	skcipher_request_free(req);
	if (t->expected_err)
		memcpy(t->expected_iv, t->first_iv, IV_BYTES);
	return 0;
}

/* On the trial's own pages, since the answer can depend on them. It puts them back afterwards. */
static int compute_displaced_iv(struct trial *t, struct crypto_skcipher *displaced)
{
	struct skcipher_request *req = skcipher_request_alloc(displaced, GFP_KERNEL);
	DECLARE_CRYPTO_WAIT(wait);
	int err;

	if (!req)
		return -ENOMEM;
	memcpy(t->expected_iv, t->first_iv, IV_BYTES);
	skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG, crypto_req_done, &wait);
	skcipher_request_set_crypt(req, t->req->src, t->req->dst, t->length, t->expected_iv);
	err = crypto_wait_req(t->decrypt ? crypto_skcipher_decrypt(req) :
					   crypto_skcipher_encrypt(req), &wait);
	skcipher_request_free(req);
	if (!t->in_place)
		memset(t->dst.memory, FILLER, t->dst.size);
	sg_copy_from_buffer(t->src.list, sg_nents(t->src.list), t->input, t->length);
	return err;
}

static void finish(struct trial *t, int err)
{
	t->err = err;
	atomic_inc(&t->completions);
	complete(&t->done);
}

static void callback(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	struct trial *t = gpucrypt_callback_data(arg);

	if (err == -EINPROGRESS) {
		atomic_inc(&t->notices);
		return;
	}
	finish(t, err);
}

static void submit(struct trial *t)
{
	t->returned = t->decrypt ? crypto_skcipher_decrypt(t->req) :
				   crypto_skcipher_encrypt(t->req);
	if (t->returned != -EINPROGRESS && t->returned != -EBUSY)
		finish(t, t->returned);
}

static void submit_from_tasklet(struct tasklet_struct *tasklet)
{
	submit(container_of(tasklet, struct trial, tasklet));
}

static int prepare(struct run *run, struct trial *t)
{
	struct key_pair *key = &run->keys[below(run, run->plan->keys)];
	u32 flags = below(run, 16) ? CRYPTO_TFM_REQ_MAY_BACKLOG : 0;
	int err;

	memset(t, 0, sizeof(*t));
	init_completion(&t->done);
	tasklet_setup(&t->tasklet, submit_from_tasklet);
	t->length = random_length(run);
	t->decrypt = below(run, 2);
	t->in_place = below(run, 2);
	t->from_softirq = !below(run, 8);
	t->req = skcipher_request_alloc(key->subject, GFP_KERNEL);
	t->input = kmalloc_array(3, t->length + 1, GFP_KERNEL);
	if (!t->req || !t->input || scatter(run, &t->src, t->length) ||
	    (!t->in_place && scatter(run, &t->dst, t->length)))
		return -ENOMEM;
	t->expected = t->input + t->length + 1;
	t->actual = t->expected + t->length + 1;

	prandom_bytes_state(&run->random, t->input, t->length);
	sg_copy_from_buffer(t->src.list, sg_nents(t->src.list), t->input, t->length);
	/* A counter that ends in ones carries, as far as they reach. */
	memset(t->first_iv, 0xff, IV_BYTES);
	prandom_bytes_state(&run->random, t->first_iv, below(run, IV_BYTES + 1));
	memcpy(t->iv + 1, t->first_iv, IV_BYTES);

	if (!t->from_softirq && below(run, 16))
		flags |= CRYPTO_TFM_REQ_MAY_SLEEP;
	skcipher_request_set_callback(t->req, flags, callback, t);
	skcipher_request_set_crypt(t->req, t->src.list, t->in_place ? t->src.list : t->dst.list,
				   t->length, crypto_skcipher_ivsize(key->subject) ? t->iv + 1 : NULL);
	err = compute_expected(t, key->reference);
	if (!err && run->plan->xts && !t->expected_err)
		err = compute_displaced_iv(t, key->displaced);
	return err;
}

static const char *judge_protocol(struct trial *t)
{
	if (atomic_read(&t->completions) != 1)
		return "completed more than once";
	if (atomic_read(&t->notices) != (t->returned == -EBUSY))
		return "a backlog notice without -EBUSY, or the reverse";
	if (t->err != t->expected_err)
		return "wrong error code";
	/* In softirq the CPU's driver may defer a request. */
	if (t->returned == -EINPROGRESS && !t->from_softirq)
		return "deferred a request";
	return NULL;
}

static const char *judge_bytes(struct trial *t)
{
	if (memcmp(t->iv + 1, t->expected_iv, IV_BYTES))
		return "wrong output IV";
	if (!gather(&t->src, t->actual, t->length))
		return "wrote outside the source";
	if ((!t->in_place || t->err) && memcmp(t->actual, t->input, t->length))
		return "changed the source";
	if (!t->in_place && !gather(&t->dst, t->actual, t->length))
		return "wrote outside the destination";
	if (!t->err && memcmp(t->actual, t->expected, t->length))
		return "wrong bytes";
	return NULL;
}

static void release(struct trial *t)
{
	skcipher_request_free(t->req);
	kfree(t->input);
	kfree(t->src.memory);
	kfree(t->dst.memory);
}

/* Replacing or freeing a key resets the worker's GPU, and the CPU would serve meanwhile. */
static int await_gpu(void)
{
	struct file *file = filp_open("/sys/class/misc/gpucrypt/workers", O_RDONLY, 0);
	char rows[512];
	ssize_t length;

	if (IS_ERR(file))
		return PTR_ERR(file);
	for (;;) {
		loff_t start = 0;

		length = kernel_read(file, rows, sizeof(rows), &start);
		if (length <= 0 || !strnstr(rows, "resetting=1", length))
			break;
		msleep(20);
	}
	fput(file);
	return length < 0 ? length : 0;
}

static int run_wave(struct run *run, unsigned int count)
{
	struct trial *t, *end = run->trials;
	int err = await_gpu();

	while (!err && end < run->trials + count)
		err = prepare(run, end++);
	for (t = run->trials; !err && t < end; t++) {
		if (t->from_softirq)
			tasklet_schedule(&t->tasklet);
		else
			submit(t);
	}
	for (t = run->trials; !err && t < end; t++) {
		wait_for_completion(&t->done);
		tasklet_kill(&t->tasklet);
	}
	for (t = run->trials; !err && t < end; t++) {
		const char *fault = judge_protocol(t) ?: judge_bytes(t);

		if (fault) {
			pr_err("%s: %s: %u bytes, decrypt %d, in place %d, softirq %d, error %d\n",
			       run->plan->driver, fault, t->length, t->decrypt, t->in_place,
			       t->from_softirq, t->err);
			err = -EBADMSG;
		}
	}
	for (t = run->trials; t < end; t++)
		release(t);
	return err;
}

/* Tries key lengths until one is good; the two must agree on each. */
static int set_keys(struct run *run, struct key_pair *pair)
{
	int subject, reference;
	unsigned int length;
	u8 key[72];

	do {
		length = below(run, 4) ? 8 * below(run, 10) : below(run, sizeof(key));
		prandom_bytes_state(&run->random, key, length);
		subject = crypto_skcipher_setkey(pair->subject, key, length);
		reference = crypto_skcipher_setkey(pair->reference, key, length);
		if (subject != reference) {
			pr_err("%s: a key of %u bytes gives %d, not %d\n", run->plan->driver,
			       length, subject, reference);
			return -EBADMSG;
		}
	} while (subject);
	return pair->displaced ? crypto_skcipher_setkey(pair->displaced, key, length) : 0;
}

static int open_keys(struct run *run, struct key_pair *pair)
{
	pair->subject = crypto_alloc_skcipher(run->plan->driver, 0, 0);
	pair->reference = crypto_alloc_skcipher(run->plan->reference, 0, CRYPTO_ALG_ASYNC);
	if (run->plan->xts)
		pair->displaced = crypto_alloc_skcipher(run->plan->name, 0, CRYPTO_ALG_NEED_FALLBACK);
	return PTR_ERR_OR_ZERO(pair->subject) ?: PTR_ERR_OR_ZERO(pair->reference) ?:
	       PTR_ERR_OR_ZERO(pair->displaced) ?: set_keys(run, pair);
}

/* The driver must not sleep in any of these contexts but the last. */
static void free_subject(struct crypto_skcipher *subject, unsigned int number)
{
	static DEFINE_SPINLOCK(lock);

	switch (number % 4) {
	case 1:
		local_bh_disable();
		crypto_free_skcipher(subject);
		local_bh_enable();
		break;
	case 2:
		spin_lock(&lock);
		crypto_free_skcipher(subject);
		spin_unlock(&lock);
		break;
	case 3:
		spin_lock_irq(&lock);
		crypto_free_skcipher(subject);
		spin_unlock_irq(&lock);
		break;
	default:
		crypto_free_skcipher(subject);
	}
}

int gpucrypt_test_compare(const struct comparison *plan)
{
	struct run run = { .plan = plan };
	unsigned int i, done;
	int err;

	prandom_seed_state(&run.random, plan->seed);
	run.keys = kcalloc(plan->keys, sizeof(*run.keys), GFP_KERNEL);
	run.trials = kvcalloc(plan->in_flight, sizeof(*run.trials), GFP_KERNEL);
	err = run.keys && run.trials ? 0 : -ENOMEM;
	for (i = 0; !err && i < plan->keys; i++)
		err = open_keys(&run, &run.keys[i]);
	for (done = 0; !err && done < plan->requests; done += plan->in_flight) {
		err = run_wave(&run, min(plan->in_flight, plan->requests - done)) ?:
		      set_keys(&run, &run.keys[below(&run, plan->keys)]);
		cond_resched();
	}
	for (i = 0; run.keys && i < plan->keys; i++) {
		crypto_free_skcipher(run.keys[i].reference);
		crypto_free_skcipher(run.keys[i].displaced);
		free_subject(run.keys[i].subject, i);
	}
	kfree(run.keys);
	kvfree(run.trials);
	return err;
}
