// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/module.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "params.h"

#define MIN_TIMEOUT_MS	10
#define MAX_TIMEOUT_MS	60000
/* Templates multiply a priority by ten. */
#define MAX_PRIORITY	100000

struct gpucrypt_params gpucrypt_params __read_mostly = {
	.offload = GPUCRYPT_OFFLOAD_AUTO,
	.timeout_ms = 2000,
	.verify_every = 4096,
	.priority = {
		[GPUCRYPT_XTS] = 1000,
		[GPUCRYPT_CBC] = 1000,
		/* Below the generic C code: a high ctr(aes) would capture the kernel's DRBG. */
		[GPUCRYPT_CTR] = 50,
		[GPUCRYPT_ECB] = 50,
	},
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

static int priority_set(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, MAX_PRIORITY);
}

static const struct kernel_param_ops offload_ops = { .set = offload_set, .get = offload_get };
static const struct kernel_param_ops timeout_ops = { .set = timeout_set, .get = param_get_uint };
static const struct kernel_param_ops priority_ops = { .set = priority_set, .get = param_get_uint };

module_param_cb(offload, &offload_ops, NULL, 0644);
MODULE_PARM_DESC(offload, "auto (when it pays; default), always or never");
module_param_cb(timeout_ms, &timeout_ops, &gpucrypt_params.timeout_ms, 0644);
MODULE_PARM_DESC(timeout_ms, "How long a worker may take, 10 to 60000 (default 2000)");
module_param_named(verify_every, gpucrypt_params.verify_every, uint, 0644);
MODULE_PARM_DESC(verify_every, "Check one result in so many on the CPU; 0 for none (default 4096)");
module_param_cb(xts_priority, &priority_ops, &gpucrypt_params.priority[GPUCRYPT_XTS], 0444);
MODULE_PARM_DESC(xts_priority, "Priority of gpu-xts-aes (default 1000)");
module_param_cb(cbc_priority, &priority_ops, &gpucrypt_params.priority[GPUCRYPT_CBC], 0444);
MODULE_PARM_DESC(cbc_priority, "Priority of gpu-cbc-aes (default 1000)");
module_param_cb(ctr_priority, &priority_ops, &gpucrypt_params.priority[GPUCRYPT_CTR], 0444);
MODULE_PARM_DESC(ctr_priority, "Priority of gpu-ctr-aes (default 50)");
module_param_cb(ecb_priority, &priority_ops, &gpucrypt_params.priority[GPUCRYPT_ECB], 0444);
MODULE_PARM_DESC(ecb_priority, "Priority of gpu-ecb-aes (default 50)");
