// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the core calls for a skcipher's job. */
#include <crypto/algapi.h>
#include <crypto/scatterwalk.h>

#include "../core/copies.h"
#include "examples.h"
#include "fallback.h"
#include "service.h"
#include "xts_iv.h"

static void copy_in(struct gpucrypt_job *job, u8 *data)
{
	gpucrypt_copies_gather(job, data);
	if (gpucrypt_tfm_of(job)->mode == GPUCRYPT_CBC && !job->writes)
		scatterwalk_map_and_copy(gpucrypt_request_of(job)->last_ciphertext, job->src,
					 job->transfer.length - GPUCRYPT_BLOCK, GPUCRYPT_BLOCK, 0);
}

static void add_to_counter(u8 *sum, const u8 *counter, unsigned int blocks)
{
	int i;

	for (i = GPUCRYPT_BLOCK - 1; i >= 0; i--) {
		blocks += counter[i];
		sum[i] = blocks;
		blocks >>= 8;
	}
}

/* The caller also gets the IV that the CPU's driver would have left. */
static void copy_out(struct gpucrypt_job *job, const u8 *result)
{
	const struct gpucrypt_tfm *tfm = gpucrypt_tfm_of(job);
	struct gpucrypt_request *r = gpucrypt_request_of(job);
	unsigned int length = job->transfer.length;
	u8 *iv = r->outer->iv;

	gpucrypt_copies_scatter(job, result);
	if (tfm->mode == GPUCRYPT_XTS)
		gpucrypt_xts_iv_output(tfm, iv, job->parameters, length);
	else if (tfm->mode == GPUCRYPT_CBC)
		memcpy(iv, job->writes ? result + length - GPUCRYPT_BLOCK : r->last_ciphertext,
		       GPUCRYPT_BLOCK);
	else if (tfm->mode == GPUCRYPT_CTR)
		add_to_counter(iv, job->parameters, DIV_ROUND_UP(length, GPUCRYPT_BLOCK));
}

static bool agree(const struct gpucrypt_job *job, const u8 *one, const u8 *other)
{
	return !crypto_memneq(one, other, job->transfer.length);
}

static void complete_request(struct gpucrypt_job *job)
{
	skcipher_request_complete(gpucrypt_request_of(job)->outer, job->err);
}

struct gpucrypt_service gpucrypt_skcipher_service = {
	.copy_in = copy_in,
	.copy_out = copy_out,
	.run_on_cpu = gpucrypt_fallback_run_job,
	.agree = agree,
	.complete = complete_request,
	.make_examples = gpucrypt_examples_make,
	.free_examples = gpucrypt_examples_free,
};
