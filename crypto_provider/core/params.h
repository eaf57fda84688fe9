/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_PARAMS_H
#define GPUCRYPT_PARAMS_H

#include <linux/jiffies.h>

#include "../uapi/gpucrypt.h"

/* These change at run time, so use READ_ONCE(). */
struct gpucrypt_params {
	enum gpucrypt_offload offload;
	unsigned int offload_changes;	/* each has offload=auto start its trials afresh */
	unsigned int timeout_ms;
	unsigned int verify_every;
};

extern struct gpucrypt_params gpucrypt_params;

static inline unsigned long gpucrypt_timeout(void)
{
	return msecs_to_jiffies(READ_ONCE(gpucrypt_params.timeout_ms));
}

#endif /* GPUCRYPT_PARAMS_H */
