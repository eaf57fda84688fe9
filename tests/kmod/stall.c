// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Things that sleep until this module is removed. Each starts with a write to a
 * parameter, so a shell can start it when no new process can be made.
 */
#include <crypto/skcipher.h>
#include <linux/module.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "../../crypto_provider/compat.h"
#include "stall.h"

#define STALLED_REQUESTS	1200
#define HOGS_PER_POOL		64

struct stalled {
	struct skcipher_request *req;
	struct scatterlist list;
	struct completion done;
	u8 iv[16];
	u8 data[512];
};

static DECLARE_WAIT_QUEUE_HEAD(sleepers);
static bool released;
static struct crypto_skcipher *tfm;
static struct stalled *stalled[STALLED_REQUESTS];
static struct workqueue_struct *hog_queues[2];
static struct work_struct hogs[3 * HOGS_PER_POOL];

static bool asleep;
module_param(asleep, bool, 0444);
MODULE_PARM_DESC(asleep, "Whether a callback has gone to sleep");

static void sleep_in_callback(GPUCRYPT_CALLBACK_ARG arg, int err)
{
	struct stalled *s = gpucrypt_callback_data(arg);

	WRITE_ONCE(asleep, true);
	wait_event_idle(sleepers, READ_ONCE(released));
	complete(&s->done);
}

static int stall_one(unsigned int number)
{
	struct stalled *s = kzalloc(sizeof(*s), GFP_KERNEL);

	if (!s)
		return -ENOMEM;
	s->req = skcipher_request_alloc(tfm, GFP_KERNEL);
	if (!s->req) {
		kfree(s);
		return -ENOMEM;
	}
	stalled[number] = s;
	init_completion(&s->done);
	sg_init_one(&s->list, s->data, sizeof(s->data));
	skcipher_request_set_callback(s->req, CRYPTO_TFM_REQ_MAY_BACKLOG, sleep_in_callback, s);
	skcipher_request_set_crypt(s->req, &s->list, &s->list, sizeof(s->data), s->iv);
	if ((number % 8 ? crypto_skcipher_encrypt : crypto_skcipher_decrypt)(s->req) != -EINPROGRESS)
		complete(&s->done);
	return 0;
}

static int stall_set(const char *text, const struct kernel_param *param)
{
	static const u8 key[32] = { 1 };
	unsigned int i;
	int err;

	if (tfm)
		return -EBUSY;
	tfm = crypto_alloc_skcipher("gpu-xts-aes", 0, 0);
	err = PTR_ERR_OR_ZERO(tfm) ?: crypto_skcipher_setkey(tfm, key, sizeof(key));
	for (i = 0; i < STALLED_REQUESTS && !err; i++)
		err = stall_one(i);
	return err;
}

static void sleep_in_work(struct work_struct *work)
{
	wait_event_idle(sleepers, READ_ONCE(released));
}

/* The first two CPUs' pools, and the unbound one. */
static int hog_set(const char *text, const struct kernel_param *param)
{
	unsigned int i;

	if (hog_queues[0])
		return -EBUSY;
	hog_queues[0] = alloc_workqueue("gpucrypt_hog", GPUCRYPT_WQ_PERCPU, 0);
	hog_queues[1] = alloc_workqueue("gpucrypt_hog_unbound", WQ_UNBOUND, 0);
	if (!hog_queues[0] || !hog_queues[1])
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(hogs); i++) {
		INIT_WORK(&hogs[i], sleep_in_work);
		if (i % 3 == 2)
			queue_work(hog_queues[1], &hogs[i]);
		else
			queue_work_on(i % 3, hog_queues[0], &hogs[i]);
	}
	return 0;
}

static const struct kernel_param_ops stall_ops = { .set = stall_set };
static const struct kernel_param_ops hog_ops = { .set = hog_set };

module_param_cb(stall, &stall_ops, NULL, 0200);
MODULE_PARM_DESC(stall, "Submit requests, as dm-crypt does, whose callbacks sleep");
module_param_cb(hog, &hog_ops, NULL, 0200);
MODULE_PARM_DESC(hog, "Take every idle thread of the kernel's work queues");

void gpucrypt_test_release(void)
{
	unsigned int i;

	WRITE_ONCE(released, true);
	wake_up_all(&sleepers);
	for (i = 0; i < ARRAY_SIZE(hog_queues); i++)
		if (hog_queues[i])
			destroy_workqueue(hog_queues[i]);
	for (i = 0; i < STALLED_REQUESTS && stalled[i]; i++) {
		wait_for_completion(&stalled[i]->done);
		skcipher_request_free(stalled[i]->req);
		kfree(stalled[i]);
	}
	crypto_free_skcipher(tfm);
}
