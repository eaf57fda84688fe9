/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_TEST_COMPARE_H
#define GPUCRYPT_TEST_COMPARE_H

#include <linux/types.h>

struct comparison {
	const char *name;
	const char *driver;
	const char *reference;
	bool xts;
	unsigned int requests;
	unsigned int in_flight;
	unsigned int keys;
	unsigned int max_length;
	u64 seed;
};

int gpucrypt_test_compare(const struct comparison *plan);

#endif /* GPUCRYPT_TEST_COMPARE_H */
