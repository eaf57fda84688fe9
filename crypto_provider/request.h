/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the module keeps for a transform and for a request. */
#ifndef GPUCRYPT_REQUEST_H
#define GPUCRYPT_REQUEST_H

#include <crypto/internal/skcipher.h>
#include <linux/llist.h>
#include <linux/workqueue.h>

#include "uapi/gpucrypt.h"

#define GPUCRYPT_MAX_WORKERS 16

struct crypto_cipher;
struct gpucrypt_callback_queue;
struct gpucrypt_flow;

struct gpucrypt_key {
	u64 id;		/* never reused; zero without a key */
	unsigned int length;
	u8 bytes[GPUCRYPT_MAX_KEY];
	/* For each worker, one more than the slot that last held it; zero if none ever did. */
	u16 slots[GPUCRYPT_MAX_WORKERS];
};

/* What the CPU's driver leaves in the IV of an XTS request. */
enum gpucrypt_xts_iv {
	GPUCRYPT_XTS_IV_UNCHANGED,
	GPUCRYPT_XTS_IV_NEXT_TWEAK,
	GPUCRYPT_XTS_IV_UNKNOWN,
};

struct gpucrypt_tfm {
	struct crypto_skcipher *fallback;
	struct gpucrypt_callback_queue *callbacks;	/* once a callback may sleep */
	enum gpucrypt_xts_iv xts_iv;
	struct crypto_cipher *tweak;	/* with the second half of the key, if XTS changes the IV */
	struct gpucrypt_key key;
};

struct gpucrypt_request {
	struct skcipher_request *outer;
	enum gpucrypt_op op;
	bool probe;		/* the module's own: not counted and not sampled */
	bool callback_may_sleep;
	int err;

	/* While offloaded. */
	unsigned long sent_at;
	unsigned int key_slot;
	struct gpucrypt_flow *flow;	/* under offload=auto */
	u32 copy_in_ns;			/* if the copies are being timed */
	int sample;			/* its place among the check buffers, or negative */
	u64 attachment_id;

	/* The next step, on the work queue or after the fallback. */
	void (*next)(struct gpucrypt_request *r);
	struct work_struct work;
	struct llist_node finished;	/* on a callback queue */

	/* The caller's IV is read once, since it may be shared with other requests. */
	u8 sent_iv[GPUCRYPT_IV_BYTES];
	u8 iv[GPUCRYPT_IV_BYTES] __aligned(16);	/* becomes the output IV */
	struct skcipher_request inner;	/* last: the fallback's context follows */
};

static inline struct gpucrypt_tfm *gpucrypt_request_tfm(const struct gpucrypt_request *r)
{
	return crypto_skcipher_ctx(crypto_skcipher_reqtfm(r->outer));
}

static inline bool gpucrypt_request_has_iv(const struct gpucrypt_request *r)
{
	return r->op != GPUCRYPT_OP_ECB_ENCRYPT && r->op != GPUCRYPT_OP_ECB_DECRYPT;
}

static inline bool gpucrypt_request_decrypts(const struct gpucrypt_request *r)
{
	return r->op == GPUCRYPT_OP_XTS_DECRYPT || r->op == GPUCRYPT_OP_CBC_DECRYPT ||
	       r->op == GPUCRYPT_OP_ECB_DECRYPT;
}

static inline bool gpucrypt_request_is_xts(const struct gpucrypt_request *r)
{
	return r->op == GPUCRYPT_OP_XTS_ENCRYPT || r->op == GPUCRYPT_OP_XTS_DECRYPT;
}

unsigned int gpucrypt_request_size(struct crypto_skcipher *fallback);
struct gpucrypt_request *gpucrypt_request_init(struct skcipher_request *outer, enum gpucrypt_op op);
void gpucrypt_request_defer(struct gpucrypt_request *r, void (*next)(struct gpucrypt_request *r));
void gpucrypt_request_keep_iv(struct gpucrypt_request *r);
void gpucrypt_request_return_iv(struct gpucrypt_request *r);
void gpucrypt_request_copy_out(struct gpucrypt_request *r, u8 *result);
void gpucrypt_request_count_offloaded(const struct gpucrypt_request *r);

#endif /* GPUCRYPT_REQUEST_H */
