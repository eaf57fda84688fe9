// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The start and the end of a request. */
#include <crypto/aes.h>
#include <crypto/scatterwalk.h>
#include <linux/sched/mm.h>

#include "main.h"
#include "request.h"
#include "stats.h"
#include "xts_iv.h"

/* The crypto API may align a context less strictly than we do. */
unsigned int gpucrypt_request_size(struct crypto_skcipher *fallback)
{
	return __alignof__(struct gpucrypt_request) + sizeof(struct gpucrypt_request) +
	       crypto_skcipher_reqsize(fallback);
}

static void run_next(struct work_struct *work)
{
	struct gpucrypt_request *r = container_of(work, struct gpucrypt_request, work);
	/* Every volume shares this work queue, so reclaim must not wait for one from here. */
	unsigned int flags = memalloc_noio_save();

	r->next(r);
	memalloc_noio_restore(flags);
}

struct gpucrypt_request *gpucrypt_request_init(struct skcipher_request *outer, enum gpucrypt_op op)
{
	struct gpucrypt_request *r = PTR_ALIGN(skcipher_request_ctx(outer),
					       __alignof__(struct gpucrypt_request));

	r->outer = outer;
	r->op = op;
	r->probe = false;
	r->callback_may_sleep = false;
	r->err = 0;
	r->flow = NULL;
	r->sample = -1;
	return r;
}

/* Continues in task context. The step may defer again, or free the request. */
void gpucrypt_request_defer(struct gpucrypt_request *r, void (*next)(struct gpucrypt_request *r))
{
	r->next = next;
	INIT_WORK(&r->work, run_next);
	queue_work(gpucrypt_request_wq, &r->work);
}

/* Before the request is sent. */
void gpucrypt_request_keep_iv(struct gpucrypt_request *r)
{
	struct skcipher_request *req = r->outer;

	if (gpucrypt_request_has_iv(r))
		memcpy(r->sent_iv, req->iv, sizeof(r->sent_iv));
	else
		memset(r->sent_iv, 0, sizeof(r->sent_iv));
	if (r->op == GPUCRYPT_OP_CBC_DECRYPT)
		scatterwalk_map_and_copy(r->iv, req->src, req->cryptlen - AES_BLOCK_SIZE,
					 AES_BLOCK_SIZE, 0);
	else
		memcpy(r->iv, r->sent_iv, sizeof(r->iv));
}

/* Gives the caller r->iv, unless the CPU's driver would have written nothing there. */
void gpucrypt_request_return_iv(struct gpucrypt_request *r)
{
	if (gpucrypt_request_is_xts(r) ? !!gpucrypt_request_tfm(r)->tweak :
					 gpucrypt_request_has_iv(r))
		memcpy(r->outer->iv, r->iv, sizeof(r->iv));
}

static void advance_counter(u8 *counter, unsigned int blocks)
{
	int i;

	for (i = AES_BLOCK_SIZE - 1; i >= 0 && blocks; i--) {
		blocks += counter[i];
		counter[i] = blocks;
		blocks >>= 8;
	}
}

/*
 * A separate destination is cold, and its next reader is usually a disk. Stores
 * that go past the cache need not fetch it first, which saves a fifth of the copies' time.
 */
static void stream_out(struct scatterlist *dst, const u8 *result, unsigned int length)
{
	struct sg_mapping_iter walk;

	sg_miter_start(&walk, dst, sg_nents_for_len(dst, length), SG_MITER_ATOMIC | SG_MITER_TO_SG);
	while (length && sg_miter_next(&walk)) {
		size_t part = min_t(size_t, walk.length, length);

		memcpy_flushcache(walk.addr, result, part);
		result += part;
		length -= part;
	}
	sg_miter_stop(&walk);
}

/*
 * Hands a worker's result to the caller, with the IV that the CPU would have
 * left. A wmb() must come between this and the completion.
 */
void gpucrypt_request_copy_out(struct gpucrypt_request *r, u8 *result)
{
	struct skcipher_request *req = r->outer;

	if (IS_ENABLED(CONFIG_X86_64) && sg_page(req->src) != sg_page(req->dst))
		stream_out(req->dst, result, req->cryptlen);
	else
		scatterwalk_map_and_copy(result, req->dst, 0, req->cryptlen, 1);

	if (gpucrypt_request_is_xts(r))
		gpucrypt_xts_iv_advance(gpucrypt_request_tfm(r), r->iv, req->cryptlen);
	else if (r->op == GPUCRYPT_OP_CBC_ENCRYPT)
		memcpy(r->iv, result + req->cryptlen - AES_BLOCK_SIZE, AES_BLOCK_SIZE);
	else if (r->op == GPUCRYPT_OP_CTR)
		advance_counter(r->iv, DIV_ROUND_UP(req->cryptlen, AES_BLOCK_SIZE));
	gpucrypt_request_return_iv(r);
}

void gpucrypt_request_count_offloaded(const struct gpucrypt_request *r)
{
	if (r->probe)
		return;
	gpucrypt_stat_inc(GPUCRYPT_STAT_OFFLOADED);
	gpucrypt_stat_add(GPUCRYPT_STAT_OFFLOADED_BYTES, r->outer->cryptlen);
}
