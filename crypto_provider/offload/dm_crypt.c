// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * All that we know of dm-crypt's private structures. It leads from a request to its bio, which
 * says what is to come and names the volume. No result depends on it: see ahead.c.
 */
#include <linux/blkdev.h>
#include <linux/uaccess.h>

#include "offload/offload.h"

/* The start of its struct convert_context. The work item that handles the bio lies just before. */
struct conversion {
	struct completion restart;
	struct bio *bio_in;
	struct bvec_iter iter_in;
};

/* Its struct dm_crypt_request, which follows our request's context. */
struct sector_request {
	struct conversion *conversion;
	struct scatterlist in[4];
	struct scatterlist out[4];
	u64 iv_sector;
	u8 iv[];
};

/* The name may be followed by a compiler's suffix or a module's name. */
static bool is_function(const void *address, const char *name)
{
	char found[32];
	size_t length;

	snprintf(found, sizeof(found), "%ps", address);
	length = str_has_prefix(found, name);
	return length && strchr(". ", found[length]);
}

/* Whether @iter is at a sector's start in @bio, and that sector is the request's source. */
static __always_inline bool yields(struct bio *bio, struct bvec_iter iter,
				   const struct skcipher_request *req)
{
	struct bio_vec part;

	if (!iter.bi_size || iter.bi_size > bio->bi_iter.bi_size ||
	    !IS_ALIGNED(iter.bi_size, req->cryptlen) ||
	    iter.bi_sector + (iter.bi_size >> SECTOR_SHIFT) != bio_end_sector(bio))
		return false;
	part = bio_iter_iovec(bio, iter);
	return part.bv_page == sg_page(req->src) && part.bv_offset == req->src->offset;
}

#define peek(to, from) (!copy_from_kernel_nofault(&(to), from, sizeof(to)))

/*
 * Follows the pointers with reads that cannot fault. The bio must be the device mapper's own
 * clone: one that dm-crypt has made would name the device below, whose setting may differ.
 */
static bool bind_to_volume(struct gpucrypt_client *client, const struct skcipher_request *req)
{
	const struct sector_request *sector = req->base.data;
	struct conversion conversion;
	struct bio_vec part;
	struct bio bio;

	if (!peek(conversion, sector->conversion) || !peek(bio, conversion.bio_in) ||
	    !is_function(bio.bi_end_io, "clone_endio") ||
	    !peek(part, bio.bi_io_vec + conversion.iter_in.bi_idx) ||
	    !yields(&bio, conversion.iter_in, req))
		return false;
	gpucrypt_clients_bind(client, bio.bi_bdev->bd_dev, bio.bi_bdev->bd_disk->diskseq);
	/* The volume's setting before any request that relies on it. Pairs with the load below. */
	smp_store_release(&client->callback, req->base.complete);
	return true;
}

/* For a request that lies where dm-crypt's would, and may @fit in all else too. */
static noinline enum gpucrypt_caller examine(struct gpucrypt_client *client,
					     const struct skcipher_request *req, bool fits)
{
	bool named;

	if (READ_ONCE(client->unrecognised))
		return GPUCRYPT_CALLER_UNRECOGNISED;
	named = is_function(req->base.complete, "kcryptd_async_done");
	if (named && fits && bind_to_volume(client, req))
		return GPUCRYPT_CALLER_DM_CRYPT;
	if (!named && !fits)
		return GPUCRYPT_CALLER_OTHER;
	WRITE_ONCE(client->unrecognised, true);
	return GPUCRYPT_CALLER_UNRECOGNISED;
}

/*
 * Elephant's writes come from the output. authenc passes on the third entry of a list whose first
 * is the sector's number.
 */
static bool is_indirect(const struct skcipher_request *req, const struct sector_request *sector)
{
	return req->src == sector->out ||
	       (req->src == &sector->in[2] && sector->in[0].length == sizeof(u64));
}

/*
 * Templates hand on dm-crypt's callback with a request of their own, so this goes by where things
 * lie. A transform's first such request binds it to its volume.
 */
enum gpucrypt_caller gpucrypt_dm_crypt_recognise(struct gpucrypt_client *client,
						 const struct skcipher_request *req)
{
	size_t size = sizeof(*req) + crypto_skcipher_reqsize(crypto_skcipher_reqtfm((void *)req));
	/* Pairs with bind_to_volume(). */
	crypto_completion_t known = smp_load_acquire(&client->callback);
	const struct sector_request *sector = req->base.data;
	bool fits;

	if ((const u8 *)sector != (const u8 *)req + ALIGN(size, __alignof__(*sector)) ||
	    is_indirect(req, sector))
		return GPUCRYPT_CALLER_OTHER;
	fits = req->src == sector->in && req->dst == sector->out && req->iv == sector->iv &&
	       is_power_of_2(req->cryptlen) && req->cryptlen >= GPUCRYPT_ROW &&
	       req->cryptlen <= GPUCRYPT_PAGE;
	if (likely(fits && known && req->base.complete == known))
		return GPUCRYPT_CALLER_DM_CRYPT;
	return examine(client, req, fits);
}

/* For a request that is dm-crypt's. Returns false if its bio does not lead back to it. */
bool gpucrypt_dm_crypt_locate(const struct skcipher_request *req, struct gpucrypt_place *place)
{
	const struct sector_request *sector = req->base.data;

	place->bio = sector->conversion->bio_in;
	place->iter = sector->conversion->iter_in;
	return yields(place->bio, place->iter, req);
}

/*
 * Only in dm-crypt's own work item. With its no-workqueue flags, even a legal sleep would stop
 * the thread that completes the requests of the device below.
 */
bool gpucrypt_dm_crypt_may_sleep(const struct skcipher_request *req)
{
	const struct sector_request *sector = req->base.data;

	return gpucrypt_wait_is_legal() && !current->bio_list &&
	       current_work() == (struct work_struct *)sector->conversion - 1;
}
