// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Registers a driver for each cipher that the kernel has, now or later. */
#include <linux/fs.h>
#include <linux/fs_struct.h>

#include "skcipher/skcipher.h"

/*
 * Ciphers for which a module has been loaded since we were. A better driver retires the templates'
 * instances that were built on a worse one, so these are prepared again even if they are registered.
 */
static unsigned long arrived;

static void register_arrivals(struct work_struct *work)
{
	int i;

	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT; i++)
		if (test_and_clear_bit(i, &arrived) &&
		    !gpucrypt_fallback_prepare(&gpucrypt_algs[i]) &&
		    !gpucrypt_algs[i].registered)
			gpucrypt_alg_register(&gpucrypt_algs[i]);
}

static DECLARE_WORK(arrival_work, register_arrivals);

static int note_arrival(struct notifier_block *notifier, unsigned long event, void *data)
{
	const struct crypto_alg *loaded = data;
	int i;

	for (i = 0; event == CRYPTO_MSG_ALG_LOADED && i < GPUCRYPT_ALGORITHM_COUNT; i++) {
		if (strcmp(loaded->cra_name, gpucrypt_algs[i].cipher))
			continue;
		set_bit(i, &arrived);
		queue_work(gpucrypt_chore_wq, &arrival_work);
	}
	return NOTIFY_DONE;
}

static struct notifier_block arrival_notifier = { .notifier_call = note_arrival };

static dev_t root_device(void)
{
	struct path root;
	dev_t device;

	get_fs_root(current->fs, &root);
	device = root.dentry->d_sb->s_dev;
	path_put(&root);
	return device;
}

static dev_t first_root;

static void search(struct work_struct *work)
{
	int i;

	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT; i++)
		gpucrypt_fallback_load(&gpucrypt_algs[i]);
}

static DECLARE_WORK(search_work, search);

/*
 * An initramfs may lack ciphers, or their vector drivers, and once we have a cipher's name the
 * kernel loads no more for it. So ask again, once, when the root has changed. The caller does
 * not wait: the disk with those modules may be suspended.
 */
void gpucrypt_drivers_look_again(void)
{
	static unsigned long looked;

	if (root_device() != first_root && !test_and_set_bit(0, &looked))
		queue_work(gpucrypt_chore_wq, &search_work);
}

int gpucrypt_drivers_register(void)
{
	unsigned long usable = 0;
	int i, err = 0;

	first_root = root_device();
	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT; i++) {
		const struct gpucrypt_alg *alg = &gpucrypt_algs[i];
		int lack = gpucrypt_fallback_prepare(alg);

		if (!lack)
			__set_bit(i, &usable);
		else if (!alg->optional || lack != -ENOENT)
			pr_err("the kernel has no CPU cipher for %s to fall back on: error %d\n",
			       alg->name, lack);
		if (lack && !alg->optional)
			return lack;
	}
	for (i = 0; i < GPUCRYPT_ALGORITHM_COUNT && !err; i++)
		err = test_bit(i, &usable) ? gpucrypt_alg_register(&gpucrypt_algs[i]) : 0;
	err = err ?: crypto_register_notifier(&arrival_notifier);
	if (err)
		gpucrypt_drivers_unregister();
	return err;
}

void gpucrypt_drivers_unregister(void)
{
	int i;

	cancel_work_sync(&search_work);
	crypto_unregister_notifier(&arrival_notifier);
	cancel_work_sync(&arrival_work);
	for (i = GPUCRYPT_ALGORITHM_COUNT - 1; i >= 0; i--)
		gpucrypt_alg_unregister(&gpucrypt_algs[i]);
}
