// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <crypto/scatterwalk.h>

#include "copies.h"

/* The usual case. Other machines may need a mapping or a cache flush. */
static bool is_flat(struct scatterlist *list, unsigned int length)
{
	return IS_ENABLED(CONFIG_X86_64) && list->length >= length;
}

void gpucrypt_copies_prefetch_source(const struct gpucrypt_job *job)
{
	if (is_flat(job->src, job->transfer.length))
		gpucrypt_prefetch(sg_virt(job->src), job->transfer.length);
}

void gpucrypt_copies_gather(const struct gpucrypt_job *job, u8 *data)
{
	unsigned int length = job->transfer.length;

	if (is_flat(job->src, length))
		memcpy(data, sg_virt(job->src), length);
	else
		scatterwalk_map_and_copy(data, job->src, 0, length, 0);
}

/* A separate destination is cold. Stores that go past the cache need not fetch it first. */
void gpucrypt_copies_scatter(const struct gpucrypt_job *job, const u8 *result)
{
	unsigned int length = job->transfer.length;

	if (!is_flat(job->dst, length))
		scatterwalk_map_and_copy((u8 *)result, job->dst, 0, length, 1);
	else if (sg_page(job->src) == sg_page(job->dst))
		memcpy(sg_virt(job->dst), result, length);
	else
		memcpy_flushcache(sg_virt(job->dst), result, length);
}
