// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tests gpucrypt's drivers from inside the kernel. It loads only if every test passes. */
#include <crypto/aes.h>
#include <linux/crypto.h>
#include <linux/module.h>

#include "compare.h"

/* Exported by the crypto manager, but declared in a private header. */
int alg_test(const char *driver, const char *alg, u32 type, u32 mask);

static struct comparison plan = {
	.requests = 512,
	.in_flight = 64,
	.keys = 4,
	.max_length = 20000,
	.seed = 1,
};

static bool testmgr;
static char *cipher = "aes";
static char *generic = "aes-generic";

module_param_named(requests, plan.requests, uint, 0);
MODULE_PARM_DESC(requests, "Requests for each driver");
module_param_named(in_flight, plan.in_flight, uint, 0);
MODULE_PARM_DESC(in_flight, "Requests to submit before waiting");
module_param_named(keys, plan.keys, uint, 0);
MODULE_PARM_DESC(keys, "Transforms to spread them over");
module_param_named(max_length, plan.max_length, uint, 0);
MODULE_PARM_DESC(max_length, "Bytes in the longest request");
module_param_named(seed, plan.seed, ullong, 0);
MODULE_PARM_DESC(seed, "For the random choices");
module_param(testmgr, bool, 0);
MODULE_PARM_DESC(testmgr, "Also run the kernel's own tests of each driver");
module_param(generic, charp, 0);
MODULE_PARM_DESC(generic, "The kernel's C implementation of the cipher, such as aes-lib");
module_param(cipher, charp, 0);
MODULE_PARM_DESC(cipher, "aes, in every mode, or another, in XTS");

static int __init test_mode(const char *mode)
{
	char name[32], driver[32], reference[CRYPTO_MAX_ALG_NAME];
	struct comparison comparison = plan;
	int err = 0;

	comparison.xts = !strcmp(mode, "xts");
	comparison.name = name;
	comparison.driver = driver;
	comparison.reference = reference;
	snprintf(name, sizeof(name), "%s(%s)", mode, cipher);
	snprintf(driver, sizeof(driver), "gpu-%s-%s", mode, cipher);
	snprintf(reference, sizeof(reference), comparison.xts ? "%s(ecb(%s))" : "%s(%s)", mode,
		 generic);
	if (testmgr)
		err = alg_test(driver, name, CRYPTO_ALG_TYPE_SKCIPHER, CRYPTO_ALG_TYPE_MASK);
	if (!err)
		err = gpucrypt_test_compare(&comparison);
	if (err)
		pr_err("%s failed: error %d\n", driver, err);
	return err;
}

static int __init gpucrypt_test_init(void)
{
	if (!plan.in_flight || !plan.keys)
		return -EINVAL;
	if (strcmp(cipher, "aes"))
		return test_mode("xts");
	return test_mode("xts") ?: test_mode("cbc") ?: test_mode("ctr") ?: test_mode("ecb");
}

static void __exit gpucrypt_test_exit(void)
{
}

module_init(gpucrypt_test_init);
module_exit(gpucrypt_test_exit);

MODULE_DESCRIPTION("Compares gpucrypt's drivers with the generic ciphers");
MODULE_LICENSE("Dual MIT/GPL");
