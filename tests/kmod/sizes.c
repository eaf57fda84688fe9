// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sends one request of every mode, direction and size, so that the policy measures each. */
#include <crypto/skcipher.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/sizes.h>
#include <linux/slab.h>

static int send_sizes(const char *driver, u8 *data)
{
	struct crypto_skcipher *tfm = crypto_alloc_skcipher(driver, 0, 0);
	struct skcipher_request *req;
	u8 key[32] = { 1 }, iv[16] = {};
	DECLARE_CRYPTO_WAIT(wait);
	struct scatterlist list;
	unsigned int length;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	req = skcipher_request_alloc(tfm, GFP_KERNEL);
	err = req ? crypto_skcipher_setkey(tfm, key, sizeof(key)) : -ENOMEM;
	for (length = 512; length <= SZ_256K && !err; length *= 2) {
		sg_init_one(&list, data, length);
		skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG, crypto_req_done,
					      &wait);
		skcipher_request_set_crypt(req, &list, &list, length, iv);
		err = crypto_wait_req(crypto_skcipher_encrypt(req), &wait) ?:
		      crypto_wait_req(crypto_skcipher_decrypt(req), &wait);
	}
	skcipher_request_free(req);
	crypto_free_skcipher(tfm);
	return err;
}

static int every_size_set(const char *text, const struct kernel_param *param)
{
	u8 *data = kzalloc(SZ_256K, GFP_KERNEL);
	int err;

	if (!data)
		return -ENOMEM;
	err = send_sizes("gpu-xts-aes", data) ?: send_sizes("gpu-cbc-aes", data) ?:
	      send_sizes("gpu-ctr-aes", data) ?: send_sizes("gpu-ecb-aes", data);
	kfree(data);
	return err;
}

static const struct kernel_param_ops every_size_ops = { .set = every_size_set };

module_param_cb(every_size, &every_size_ops, NULL, 0200);
MODULE_PARM_DESC(every_size, "Send a request of every mode, direction and size");
