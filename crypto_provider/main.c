// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/fips.h>
#include <linux/module.h>

#include "control/control.h"
#include "service/service.h"
#include "skcipher/skcipher.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *gpucrypt_teardown_wq;
struct workqueue_struct *gpucrypt_chore_wq;

static void destroy_workqueues(void)
{
	/* Chores queue work for teardown, so their queue goes first. */
	if (gpucrypt_chore_wq)
		destroy_workqueue(gpucrypt_chore_wq);
	if (gpucrypt_teardown_wq)
		destroy_workqueue(gpucrypt_teardown_wq);
}

static int make_workqueues(void)
{
	gpucrypt_teardown_wq = alloc_workqueue("gpucrypt", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	gpucrypt_chore_wq = alloc_workqueue("gpucrypt_chore", WQ_UNBOUND, 0);
	return gpucrypt_teardown_wq && gpucrypt_chore_wq ? 0 : -ENOMEM;
}

static int __init gpucrypt_init(void)
{
	int err;

	/* The kernel would panic at an unsigned cipher, and a signed one is not validated either. */
	if (fips_enabled) {
		pr_err("not loading in FIPS mode (fips=1), which allows only validated ciphers\n");
		return -EPERM;
	}
	err = make_workqueues() ?: gpucrypt_buffers_init();
	if (err)
		goto undo_workqueues;
	err = gpucrypt_workers_init();
	if (err)
		goto undo_buffers;
	err = gpucrypt_ivshmem_register();
	if (err)
		goto undo_workers;
	err = gpucrypt_drivers_register();
	if (err)
		goto undo_ivshmem;
	err = gpucrypt_device_register();
	if (err)
		goto undo_drivers;
	return 0;

undo_drivers:
	gpucrypt_drivers_unregister();
undo_ivshmem:
	gpucrypt_ivshmem_unregister();
undo_workers:
	gpucrypt_workers_exit();
undo_buffers:
	gpucrypt_buffers_exit();
undo_workqueues:
	destroy_workqueues();
	return err;
}

static void __exit gpucrypt_exit(void)
{
	gpucrypt_device_unregister();
	gpucrypt_drivers_unregister();
	gpucrypt_ivshmem_unregister();
	gpucrypt_workers_exit();
	gpucrypt_directory_exit();
	gpucrypt_buffers_exit();
	gpucrypt_clients_exit();
	destroy_workqueues();
}

module_init(gpucrypt_init);
module_exit(gpucrypt_exit);

MODULE_DESCRIPTION("AES, Serpent, Twofish, Camellia and SM4, served by a GPU");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION("0.4.0");
