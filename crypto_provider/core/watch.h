/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_WATCH_H
#define GPUCRYPT_WATCH_H

#include "job.h"
#include "params.h"

struct gpucrypt_watch;

struct gpucrypt_watch *gpucrypt_watch_start(u64 address);
int gpucrypt_watch_end(struct gpucrypt_watch *watch, struct gpucrypt_seen __user *to);
bool gpucrypt_watch_note(u32 client_id, const struct page *page);

/* Whether a request's destination starts in watched memory. From any context. */
static inline bool gpucrypt_watch_sees(const struct gpucrypt_client *client,
				       struct scatterlist *dst)
{
	return unlikely(READ_ONCE(gpucrypt_params.watches)) &&
	       gpucrypt_watch_note(client->id, sg_page(dst) + (dst->offset >> PAGE_SHIFT));
}

#endif /* GPUCRYPT_WATCH_H */
