/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_PARAMS_H
#define GPUCRYPT_PARAMS_H

#include <linux/jiffies.h>

#include "uapi/gpucrypt.h"

enum gpucrypt_mode {
	GPUCRYPT_XTS,
	GPUCRYPT_CBC,
	GPUCRYPT_CTR,
	GPUCRYPT_ECB,
	GPUCRYPT_MODE_COUNT
};

/* All but the priorities change at run time, so use READ_ONCE(). */
struct gpucrypt_params {
	enum gpucrypt_offload offload;
	unsigned int timeout_ms;
	unsigned int verify_every;
	unsigned int priority[GPUCRYPT_MODE_COUNT];
};

extern struct gpucrypt_params gpucrypt_params;

static inline unsigned long gpucrypt_timeout(void)
{
	return msecs_to_jiffies(READ_ONCE(gpucrypt_params.timeout_ms));
}

#endif /* GPUCRYPT_PARAMS_H */
