// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/fips.h>
#include <linux/module.h>

#include "callbacks.h"
#include "compat.h"
#include "device.h"
#include "ivshmem.h"
#include "main.h"
#include "skcipher.h"
#include "verify.h"
#include "workers.h"

struct workqueue_struct *gpucrypt_reap_wq;
struct workqueue_struct *gpucrypt_request_wq;
struct workqueue_struct *gpucrypt_chore_wq;

static int __init gpucrypt_init(void)
{
	int err = -ENOMEM;

	/* The kernel would panic at an unsigned cipher, and a signed one is not validated either. */
	if (fips_enabled) {
		pr_err("not loading in FIPS mode (fips=1), which allows only validated ciphers\n");
		return -EPERM;
	}
	gpucrypt_reap_wq = alloc_workqueue("gpucrypt_reap", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (!gpucrypt_reap_wq)
		return err;
	gpucrypt_request_wq = alloc_workqueue("gpucrypt_request",
					      WQ_MEM_RECLAIM | GPUCRYPT_WQ_PERCPU, 0);
	if (!gpucrypt_request_wq)
		goto undo_reap_wq;
	gpucrypt_chore_wq = alloc_workqueue("gpucrypt_chore", WQ_UNBOUND, 0);
	if (!gpucrypt_chore_wq)
		goto undo_request_wq;
	gpucrypt_callbacks_init();
	err = gpucrypt_verify_init();
	if (err)
		goto undo_callbacks;
	err = gpucrypt_workers_init();
	if (err)
		goto undo_verify;
	err = gpucrypt_ivshmem_register();
	if (err)
		goto undo_workers;
	err = gpucrypt_skciphers_register();
	if (err)
		goto undo_ivshmem;
	err = gpucrypt_device_register();
	if (err)
		goto undo_skciphers;
	return 0;

undo_skciphers:
	gpucrypt_skciphers_unregister();
undo_ivshmem:
	gpucrypt_ivshmem_unregister();
undo_workers:
	gpucrypt_workers_exit();
undo_verify:
	gpucrypt_verify_exit();
undo_callbacks:
	gpucrypt_callbacks_exit();
	destroy_workqueue(gpucrypt_chore_wq);
undo_request_wq:
	destroy_workqueue(gpucrypt_request_wq);
undo_reap_wq:
	destroy_workqueue(gpucrypt_reap_wq);
	return err;
}

static void __exit gpucrypt_exit(void)
{
	gpucrypt_device_unregister();
	gpucrypt_skciphers_unregister();
	gpucrypt_ivshmem_unregister();
	gpucrypt_workers_exit();
	gpucrypt_verify_exit();
	gpucrypt_callbacks_exit();
	destroy_workqueue(gpucrypt_chore_wq);
	destroy_workqueue(gpucrypt_request_wq);
	destroy_workqueue(gpucrypt_reap_wq);
}

module_init(gpucrypt_init);
module_exit(gpucrypt_exit);

MODULE_DESCRIPTION("AES in XTS, CBC, CTR and ECB modes, served by a GPU");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION("0.2.0");
