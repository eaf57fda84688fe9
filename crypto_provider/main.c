// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/fips.h>
#include <linux/module.h>

#include "core/callbacks.h"
#include "core/device.h"
#include "core/directory.h"
#include "core/ivshmem.h"
#include "core/verify.h"
#include "core/workers.h"
#include "core/workqueues.h"
#include "skcipher/drivers.h"

static int __init gpucrypt_init(void)
{
	int err;

	/* The kernel would panic at an unsigned cipher, and a signed one is not validated either. */
	if (fips_enabled) {
		pr_err("not loading in FIPS mode (fips=1), which allows only validated ciphers\n");
		return -EPERM;
	}
	err = gpucrypt_workqueues_init();
	if (err)
		return err;
	gpucrypt_callbacks_init();
	err = gpucrypt_verify_init();
	if (err)
		goto undo_callbacks;
	err = gpucrypt_directory_init();
	if (err)
		goto undo_verify;
	err = gpucrypt_workers_init();
	if (err)
		goto undo_directory;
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
undo_directory:
	gpucrypt_directory_exit();
undo_verify:
	gpucrypt_verify_exit();
undo_callbacks:
	gpucrypt_callbacks_exit();
	gpucrypt_workqueues_exit();
	return err;
}

static void __exit gpucrypt_exit(void)
{
	gpucrypt_device_unregister();
	gpucrypt_drivers_unregister();
	gpucrypt_ivshmem_unregister();
	gpucrypt_workers_exit();
	gpucrypt_directory_exit();
	gpucrypt_verify_exit();
	gpucrypt_callbacks_exit();
	gpucrypt_workqueues_exit();
}

module_init(gpucrypt_init);
module_exit(gpucrypt_exit);

MODULE_DESCRIPTION("AES, Serpent, Twofish, Camellia and SM4, served by a GPU");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_VERSION("0.2.0");
