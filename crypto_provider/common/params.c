// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The parameters, apart from the priorities of the algorithms. */
#include <linux/module.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "common/common.h"

#define MAX_TEXT	32

struct gpucrypt_params gpucrypt_params __read_mostly = {
	.offload = GPUCRYPT_OFFLOAD_AUTO,
	.timeout_ms = 2000,
	.verify_every = 4096,
};

/* Returns @text without the spaces around it, in @copy, or NULL if it is too long. */
static const char *trim(char copy[MAX_TEXT], const char *text)
{
	return strscpy(copy, skip_spaces(text), MAX_TEXT) < 0 ? NULL : strim(copy);
}

/* Decimal, even with a leading zero, or hexadecimal after 0x. */
int gpucrypt_params_set_number(const char *text, const struct kernel_param *param,
			       unsigned int least, unsigned int most)
{
	char copy[MAX_TEXT];
	unsigned int number;

	text = trim(copy, text);
	if (!text || kstrtouint(text, strpbrk(text, "xX") ? 16 : 10, &number) ||
	    number < least || number > most)
		return -EINVAL;
	WRITE_ONCE(*(unsigned int *)param->arg, number);
	return 0;
}

static int offload_set(const char *text, const struct kernel_param *param)
{
	char copy[MAX_TEXT];
	int choice;

	text = trim(copy, text);
	for (choice = 0; text && choice <= GPUCRYPT_OFFLOAD_NEVER; choice++) {
		if (strcasecmp(text, gpucrypt_offload_name(choice)))
			continue;
		WRITE_ONCE(gpucrypt_params.offload, choice);
		WRITE_ONCE(gpucrypt_params.offload_changes, gpucrypt_params.offload_changes + 1);
		return 0;
	}
	return -EINVAL;
}

static int offload_get(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%s\n", gpucrypt_offload_name(READ_ONCE(gpucrypt_params.offload)));
}

static int timeout_set(const char *text, const struct kernel_param *param)
{
	return gpucrypt_params_set_number(text, param, GPUCRYPT_MIN_TIMEOUT_MS,
					  GPUCRYPT_MAX_TIMEOUT_MS);
}

static int verify_set(const char *text, const struct kernel_param *param)
{
	return gpucrypt_params_set_number(text, param, 0, UINT_MAX);
}

static const struct kernel_param_ops verify_ops = { .set = verify_set, .get = param_get_uint };
static const struct kernel_param_ops offload_ops = { .set = offload_set, .get = offload_get };
static const struct kernel_param_ops timeout_ops = { .set = timeout_set, .get = param_get_uint };

module_param_cb(offload, &offload_ops, NULL, 0644);
MODULE_PARM_DESC(offload, "auto (when it pays; default), always or never");
module_param_cb(timeout_ms, &timeout_ops, &gpucrypt_params.timeout_ms, 0644);
MODULE_PARM_DESC(timeout_ms, "How long a worker may take, 10 to 60000 (default 2000)");
module_param_cb(verify_every, &verify_ops, &gpucrypt_params.verify_every, 0644);
MODULE_PARM_DESC(verify_every, "Also redo one result in so many on the CPU, at random; 0 for none (default 4096)");
