// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * An ordinary task submits a request as dm-crypt does, and then a real-time task takes its CPU.
 * The writer plays both, so that no work item runs in between. It must be bound to one CPU.
 */
#include <crypto/skcipher.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "../../crypto_provider/compat.h"

/* Below the limits of the kernel's detectors of lockups and RCU stalls. */
#define PATIENCE	(10 * HZ)

static void note_done(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	complete(gpucrypt_callback_data(arg));
}

static int submit_and_spin(struct skcipher_request *req, u8 *data)
{
	unsigned long deadline = jiffies + PATIENCE;
	DECLARE_COMPLETION_ONSTACK(done);
	struct scatterlist list;
	bool served;
	int err;

	sg_init_one(&list, data, 512);
	skcipher_request_set_callback(req, CRYPTO_TFM_REQ_MAY_BACKLOG, note_done, &done);
	skcipher_request_set_crypt(req, &list, &list, 512, data + 512);
	err = crypto_skcipher_encrypt(req);
	if (err != -EINPROGRESS)
		return err ?: -EAGAIN;
	sched_set_fifo(current);
	while (!completion_done(&done) && time_before(jiffies, deadline))
		cpu_relax();
	served = completion_done(&done);
	sched_set_normal(current, 0);
	wait_for_completion(&done);
	return served ? 0 : -ETIMEDOUT;
}

static int take_cpu_set(const char *text, const struct kernel_param *param)
{
	struct crypto_skcipher *tfm = crypto_alloc_skcipher("gpu-xts-aes", 0, 0);
	static const u8 key[32] = { 1 };
	struct skcipher_request *req;
	u8 *data;
	int err;

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	req = skcipher_request_alloc(tfm, GFP_KERNEL);
	data = kzalloc(1024, GFP_KERNEL);
	err = req && data ? crypto_skcipher_setkey(tfm, key, sizeof(key)) : -ENOMEM;
	err = err ?: submit_and_spin(req, data);
	kfree(data);
	skcipher_request_free(req);
	crypto_free_skcipher(tfm);
	return err;
}

module_param_call(take_cpu, take_cpu_set, NULL, NULL, 0200);
MODULE_PARM_DESC(take_cpu, "Submit a request, and spin at real-time priority until it is done");
