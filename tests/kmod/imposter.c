// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Calls gpu-xts-aes as dm-crypt does, with structures and functions that pass for dm-crypt's, and
 * then does what dm-crypt would not. It loads only if every result equals the generic cipher's.
 */
#include <crypto/internal/skcipher.h>
#include <linux/blkdev.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "../../crypto_provider/compat.h"

#define PAGES		8
#define BIO_BYTES	(PAGES * PAGE_SIZE)
#define PLACES		3	/* so few that bios often have the same sectors and IVs */

static char *trick = "none";
static char *generic = "aes-generic";
static unsigned int bios = 12;
static unsigned int sector_bytes = 512;
static unsigned long long seed = 1;

module_param(trick, charp, 0);
MODULE_PARM_DESC(trick, "What to do wrong; see the calls of plays() and is_trick()");
module_param(generic, charp, 0);
MODULE_PARM_DESC(generic, "The kernel's C implementation of AES");
module_param(bios, uint, 0);
MODULE_PARM_DESC(bios, "How many to convert");
module_param(sector_bytes, uint, 0);
MODULE_PARM_DESC(sector_bytes, "512 to 4096");
module_param(seed, ullong, 0);
MODULE_PARM_DESC(seed, "For the random choices");

struct conversion {
	struct completion restart;
	struct bio *bio_in;
	struct bvec_iter iter_in;
};

struct sector_request {
	void *conversion;
	struct scatterlist in[4];
	struct scatterlist out[4];
	u64 iv_sector;
	__le64 iv[2];
};

static struct {
	struct work_struct work;
	struct conversion conversion;
} io;

static struct gendisk disk = { .diskseq = 1ULL << 40 };
static struct block_device device = { .bd_disk = &disk, .bd_dev = MKDEV(4000, 0) };
static struct bio_vec vectors[PAGES];
static struct bio bio;

static struct crypto_skcipher *subject, *reference;
static struct skcipher_request *req, *reference_req;
static struct sector_request *sector;
static struct rnd_state dice;
static struct crypto_wait deferred;
static u8 *data, *output, *expected;
static bool has_called;
static int verdict;

static bool is_trick(const char *name)
{
	return !strcmp(trick, name);
}

/* One time in eight, once the transform is known as dm-crypt's. "all" has every such trick. */
static bool plays(const char *name)
{
	return has_called && (is_trick(name) || is_trick("all")) && !(prandom_u32_state(&dice) % 8);
}

static void kcryptd_async_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	if (err == -EINPROGRESS)
		return;
	deferred.err = err;
	complete(&deferred.completion);
}

static void clone_endio(struct bio *clone)
{
	pr_err("a bio was ended\n");
}

static void start_bio(void)
{
	unsigned int i;

	prandom_bytes_state(&dice, data, BIO_BYTES);
	if (is_trick("inside_sector"))
		memset(data, 0, BIO_BYTES);
	for (i = 0; i < PAGES; i++)
		vectors[i] = (struct bio_vec){ virt_to_page(data + i * PAGE_SIZE), PAGE_SIZE, 0 };
	bio = (struct bio){
		.bi_bdev = &device,
		.bi_end_io = is_trick("foreign_bio") ? NULL : clone_endio,
		.bi_io_vec = vectors,
		.bi_iter.bi_size = BIO_BYTES,
		.bi_iter.bi_sector = prandom_u32_state(&dice) % PLACES * (BIO_BYTES >> SECTOR_SHIFT),
	};
	io.conversion.bio_in = &bio;
	io.conversion.iter_in = bio.bi_iter;
}

/* As a kernel might whose dm-crypt has gained or lost a field. */
static void change_layout(void)
{
	sector->conversion = &io.conversion;
	if (is_trick("shifted_conversion"))
		sector->conversion += sizeof(long);
	if (is_trick("wild_conversion"))
		sector->conversion = (void *)(unsigned long)prandom_u32_state(&dice);
	if (is_trick("shifted_lists")) {
		sector->in[1] = sector->in[0];
		req->src = &sector->in[1];
	}
}

static int call(struct skcipher_request *request, bool decrypt)
{
	return decrypt ? crypto_skcipher_decrypt(request) : crypto_skcipher_encrypt(request);
}

static int compute_expected(const u8 *source, bool decrypt)
{
	__le64 iv[2] = { sector->iv[0], sector->iv[1] };
	struct scatterlist list;

	memcpy(expected, source, sector_bytes);
	sg_init_one(&list, expected, sector_bytes);
	skcipher_request_set_callback(reference_req, 0, NULL, NULL);
	skcipher_request_set_crypt(reference_req, &list, &list, sector_bytes, iv);
	return call(reference_req, decrypt);
}

static int call_subject(bool decrypt)
{
	int err;

	if (!is_trick("atomic"))
		return crypto_wait_req(call(req, decrypt), &deferred);
	/* The worker gets time between requests, since none may wait for it. */
	usleep_range(2000, 4000);
	local_bh_disable();
	err = call(req, decrypt);
	local_bh_enable();
	return crypto_wait_req(err, &deferred);
}

/* With iv_large_sectors, a position inside a sector has the IV of the next. */
static u64 iv_number(void)
{
	return DIV_ROUND_UP(io.conversion.iter_in.bi_sector,
			    is_trick("inside_sector") ? sector_bytes >> SECTOR_SHIFT : 1);
}

/* Reads are in place, and writes are not. */
static int convert_sector(unsigned int at, bool decrypt)
{
	u8 *source = plays("other_page") ? output + at : data + at;
	u8 *result = decrypt ? source : output + at;
	int err;

	if (plays("changed_data"))
		source[prandom_u32_state(&dice) % sector_bytes] ^= 1;
	if (plays("garbage_context"))
		prandom_bytes_state(&dice, skcipher_request_ctx(req), crypto_skcipher_reqsize(subject));
	decrypt ^= plays("other_direction");
	sector->iv[0] = cpu_to_le64(iv_number() + plays("other_iv"));
	sector->iv[1] = 0;
	sg_init_one(sector->in, source, sector_bytes);
	sg_init_one(sector->out, result, sector_bytes);
	skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG, kcryptd_async_done, sector);
	skcipher_request_set_crypt(req, sector->in, sector->out, sector_bytes, sector->iv);
	change_layout();
	err = compute_expected(source, decrypt) ?: call_subject(decrypt);
	has_called = true;
	return err ?: memcmp(result, expected, sector_bytes) ? -EBADMSG : 0;
}

static int convert_bio(bool decrypt)
{
	unsigned int at, step, stop = BIO_BYTES;
	int err = 0;

	start_bio();
	/* The next bio may then take over the window that this one leaves. */
	if (is_trick("dropped_bio") || plays("dropped_bio"))
		stop = prandom_u32_state(&dice) % BIO_BYTES;
	for (at = 0; at + sector_bytes <= stop && !err; at += step) {
		if (!plays("skipped_sector"))
			err = convert_sector(at, decrypt);
		step = sector_bytes + (is_trick("inside_sector") && at == PAGE_SIZE) * SECTOR_SIZE;
		bio_advance_iter(&bio, &io.conversion.iter_in, step);
	}
	return err;
}

static void convert_bios(struct work_struct *work)
{
	unsigned int i;

	for (i = 0; i < bios && !verdict; i++)
		verdict = convert_bio(i / 2 % 2);
}

static int run(void)
{
	size_t size = ALIGN(sizeof(*req) + crypto_skcipher_reqsize(subject), __alignof__(*sector));
	u8 key[64];

	prandom_bytes_state(&dice, key, sizeof(key));
	req = kzalloc(size + sizeof(*sector), GFP_KERNEL);
	reference_req = skcipher_request_alloc(reference, GFP_KERNEL);
	data = kzalloc(4 * BIO_BYTES, GFP_KERNEL);
	verdict = !req || !reference_req || !data ? -ENOMEM :
		  crypto_skcipher_setkey(subject, key, sizeof(key)) ?:
		  crypto_skcipher_setkey(reference, key, sizeof(key));
	if (!verdict) {
		output = data + BIO_BYTES;
		expected = output + BIO_BYTES;
		sector = (void *)req + size;
		skcipher_request_set_tfm(req, subject);
		crypto_init_wait(&deferred);
		INIT_WORK(&io.work, convert_bios);
		queue_work(system_long_wq, &io.work);
		flush_work(&io.work);
	}
	kfree(data);
	skcipher_request_free(reference_req);
	kfree_sensitive(req);
	return verdict;
}

static int __init imposter_init(void)
{
	char name[CRYPTO_MAX_ALG_NAME];
	int err;

	snprintf(name, sizeof(name), "xts(ecb(%s))", generic);
	prandom_seed_state(&dice, seed);
	subject = crypto_alloc_skcipher("gpu-xts-aes", 0, 0);
	reference = crypto_alloc_skcipher(name, 0, CRYPTO_ALG_ASYNC);
	err = PTR_ERR_OR_ZERO(subject) ?: PTR_ERR_OR_ZERO(reference) ?: run();
	crypto_free_skcipher(reference);
	if (err)
		crypto_free_skcipher(subject);
	return err;
}

/* Until then, `status` can see the transform. */
static void __exit imposter_exit(void)
{
	crypto_free_skcipher(subject);
}

module_init(imposter_init);
module_exit(imposter_exit);

MODULE_DESCRIPTION("Misleads gpucrypt about what dm-crypt will ask for");
MODULE_LICENSE("Dual MIT/GPL");
