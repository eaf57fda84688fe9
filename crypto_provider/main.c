// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/fips.h>
#include <linux/module.h>

#include "compat.h"
#include "control/control.h"
#include "queue/queue.h"
#include "skcipher/skcipher.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *gpucrypt_poll_wq;
struct workqueue_struct *gpucrypt_redo_wq;
struct workqueue_struct *gpucrypt_local_wq;
struct workqueue_struct *gpucrypt_chore_wq;

static void destroy_workqueues(void)
{
	/* Chores use the others. */
	struct workqueue_struct *all[] = { gpucrypt_chore_wq, gpucrypt_local_wq, gpucrypt_redo_wq,
					   gpucrypt_poll_wq };
	int i;

	for (i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i])
			destroy_workqueue(all[i]);
}

static int make_workqueues(void)
{
	gpucrypt_poll_wq = alloc_workqueue("gpucrypt_poll", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	gpucrypt_redo_wq = alloc_workqueue("gpucrypt_redo", WQ_MEM_RECLAIM | WQ_UNBOUND,
					   min_t(int, num_possible_cpus(), WQ_MAX_ACTIVE));
	gpucrypt_local_wq = alloc_workqueue("gpucrypt_local", GPUCRYPT_WQ_NEARBY, 0);
	gpucrypt_chore_wq = alloc_workqueue("gpucrypt_chore", WQ_UNBOUND, 0);
	return gpucrypt_poll_wq && gpucrypt_redo_wq && gpucrypt_local_wq && gpucrypt_chore_wq ?
	       0 : -ENOMEM;
}

static int __init gpucrypt_init(void)
{
	int err;

	/* The kernel would panic at an unsigned cipher, and a signed one is not validated either. */
	if (fips_enabled) {
		pr_err("not loading in FIPS mode (fips=1), which allows only validated ciphers\n");
		return -EPERM;
	}
	err = make_workqueues() ?: gpucrypt_complete_init();
	if (err)
		goto undo_workqueues;
	err = gpucrypt_pollers_init();
	if (err)
		goto undo_complete;
	err = gpucrypt_workers_init();
	if (err)
		goto undo_pollers;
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
undo_pollers:
	gpucrypt_pollers_exit();
undo_complete:
	gpucrypt_complete_exit();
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
	gpucrypt_pollers_exit();
	gpucrypt_complete_exit();
	destroy_workqueues();
}

module_init(gpucrypt_init);
module_exit(gpucrypt_exit);

MODULE_DESCRIPTION("AES, Serpent, Twofish, Camellia and SM4, served by a GPU");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION("0.4.0");
