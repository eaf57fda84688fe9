// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/module.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "params.h"

#define MIN_TIMEOUT_MS	10
#define MAX_TIMEOUT_MS	60000

struct gpucrypt_params gpucrypt_params __read_mostly = {
	.offload = GPUCRYPT_OFFLOAD_AUTO,
	.timeout_ms = 2000,
	.verify_every = 4096,
};

static const char *const offload_names[] = {
	[GPUCRYPT_OFFLOAD_AUTO] = "auto",
	[GPUCRYPT_OFFLOAD_ALWAYS] = "always",
	[GPUCRYPT_OFFLOAD_NEVER] = "never",
};

static int offload_set(const char *text, const struct kernel_param *param)
{
	int choice = sysfs_match_string(offload_names, text);

	if (choice < 0)
		return choice;
	WRITE_ONCE(gpucrypt_params.offload, choice);
	WRITE_ONCE(gpucrypt_params.offload_changes, gpucrypt_params.offload_changes + 1);
	return 0;
}

static int offload_get(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", offload_names[READ_ONCE(gpucrypt_params.offload)]);
}

static int timeout_set(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS);
}

static const struct kernel_param_ops offload_ops = { .set = offload_set, .get = offload_get };
static const struct kernel_param_ops timeout_ops = { .set = timeout_set, .get = param_get_uint };

module_param_cb(offload, &offload_ops, NULL, 0644);
MODULE_PARM_DESC(offload, "auto (when it pays; default), always or never");
module_param_cb(timeout_ms, &timeout_ops, &gpucrypt_params.timeout_ms, 0644);
MODULE_PARM_DESC(timeout_ms, "How long a worker may take, 10 to 60000 (default 2000)");
module_param_named(verify_every, gpucrypt_params.verify_every, uint, 0644);
MODULE_PARM_DESC(verify_every, "Check one result in so many on the CPU; 0 for none (default 4096)");
