// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The parameters, apart from `offload` and the priorities of the algorithms. */
#include <linux/module.h>
#include <linux/string.h>

#include "common/common.h"

struct gpucrypt_params gpucrypt_params __read_mostly = {
	.offload = GPUCRYPT_OFFLOAD_AUTO,
	.timeout_ms = 2000,
	.verify_every = 4096,
	.reset_timeout_ms = 10000,
	.key_linger_s = 300,
};

/* Returns @text without the spaces around it, in @copy, or NULL if it is too long. */
const char *gpucrypt_params_trim(char copy[GPUCRYPT_MAX_PARAM_TEXT], const char *text)
{
	return strscpy(copy, skip_spaces(text), GPUCRYPT_MAX_PARAM_TEXT) < 0 ? NULL : strim(copy);
}

/* Decimal, even with a leading zero, or hexadecimal after 0x. */
int gpucrypt_params_set_number(const char *text, const struct kernel_param *param,
			       unsigned int least, unsigned int most)
{
	char copy[GPUCRYPT_MAX_PARAM_TEXT];
	unsigned int number;

	text = gpucrypt_params_trim(copy, text);
	if (!text || kstrtouint(text, strpbrk(text, "xX") ? 16 : 10, &number) ||
	    number < least || number > most)
		return -EINVAL;
	WRITE_ONCE(*(unsigned int *)param->arg, number);
	return 0;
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

static int linger_set(const char *text, const struct kernel_param *param)
{
	return gpucrypt_params_set_number(text, param, 0, GPUCRYPT_MAX_LINGER_S);
}

static const struct kernel_param_ops verify_ops = { .set = verify_set, .get = param_get_uint };
static const struct kernel_param_ops linger_ops = { .set = linger_set, .get = param_get_uint };
static const struct kernel_param_ops timeout_ops = { .set = timeout_set, .get = param_get_uint };

module_param_cb(timeout_ms, &timeout_ops, &gpucrypt_params.timeout_ms, 0644);
MODULE_PARM_DESC(timeout_ms, "How long a worker may take, 10 to 60000 (default 2000)");
module_param_cb(verify_every, &verify_ops, &gpucrypt_params.verify_every, 0644);
MODULE_PARM_DESC(verify_every, "Also redo one result in so many on the CPU, at random; 0 for none (default 4096)");
module_param_cb(reset_timeout_ms, &timeout_ops, &gpucrypt_params.reset_timeout_ms, 0644);
MODULE_PARM_DESC(reset_timeout_ms, "How long a worker may take to destroy its GPU context, 10 to 60000 (default 10000)");
module_param_cb(key_linger_s, &linger_ops, &gpucrypt_params.key_linger_s, 0644);
MODULE_PARM_DESC(key_linger_s, "How long the idle key of a file or socket may stay with a worker, 0 to 86400 (default 300)");
