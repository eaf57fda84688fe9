// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * "nothing": an asynchronous cipher that never touches the data, and calls back in batches on the
 * submitter's CPU. What dm-crypt reaches with it is the ceiling for an offload that does the same.
 */
#include <crypto/internal/skcipher.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <uapi/linux/sched/types.h>

#include "bench.h"

struct waiting {
	struct llist_node node;
	struct skcipher_request *req;
};

struct backlog {
	struct llist_head requests;
	struct task_struct *thread;
};

static DEFINE_PER_CPU_ALIGNED(struct backlog, backlogs);

static int call_back(void *argument)
{
	struct backlog *backlog = argument;
	struct waiting *waiting, *next;
	struct llist_node *first;

	for (;;) {
		set_current_state(TASK_IDLE);
		if (llist_empty(&backlog->requests))
			schedule();
		__set_current_state(TASK_RUNNING);
		first = llist_reverse_order(llist_del_all(&backlog->requests));
		llist_for_each_entry_safe(waiting, next, first, node)
			skcipher_request_complete(waiting->req, 0);
	}
	return 0;
}

static int postpone(struct skcipher_request *req)
{
	struct waiting *waiting = skcipher_request_ctx(req);
	struct backlog *backlog = raw_cpu_ptr(&backlogs);

	waiting->req = req;
	if (llist_add(&waiting->node, &backlog->requests))
		wake_up_process(backlog->thread);
	return -EINPROGRESS;
}

static int ignore_key(struct crypto_skcipher *tfm, const u8 *key, unsigned int length)
{
	return 0;
}

static struct skcipher_alg nothing = {
	.base = {
		.cra_name = "nothing",
		.cra_driver_name = "nothing",
		.cra_flags = CRYPTO_ALG_ASYNC,
		.cra_blocksize = 16,
		.cra_reqsize = sizeof(struct waiting),
		.cra_module = THIS_MODULE,
	},
	.max_keysize = 64,
	.ivsize = 16,
	.setkey = ignore_key,
	.encrypt = postpone,
	.decrypt = postpone,
};

/* A patient thread does not interrupt the submitter. Which is faster depends on the load. */
static int set_patient(const char *text, const struct kernel_param *unused)
{
	struct sched_attr policy = {};
	bool patient;
	int cpu, err = kstrtobool(text, &patient);

	policy.sched_policy = !err && patient ? SCHED_BATCH : SCHED_NORMAL;
	for_each_online_cpu(cpu)
		err = err ?: sched_setattr_nocheck(per_cpu_ptr(&backlogs, cpu)->thread, &policy);
	return err;
}

static const struct kernel_param_ops operations = { .set = set_patient };
module_param_cb(patient, &operations, NULL, 0200);

int null_cipher_init(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		struct backlog *backlog = per_cpu_ptr(&backlogs, cpu);

		backlog->thread = kthread_run_on_cpu(call_back, backlog, cpu, "nothing/%u");
		if (IS_ERR(backlog->thread))
			return PTR_ERR(backlog->thread);
	}
	return crypto_register_skcipher(&nothing);
}
