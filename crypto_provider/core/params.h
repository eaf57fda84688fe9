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

	/* Not parameters, but every request reads them too. */
	bool hold;			/* clients with no setting stay on the CPU */
	unsigned int watches;
};

extern struct gpucrypt_params gpucrypt_params;

struct kernel_param;

int gpucrypt_params_set_number(const char *text, const struct kernel_param *param,
			       unsigned int least, unsigned int most);

static inline unsigned long gpucrypt_timeout(void)
{
	return msecs_to_jiffies(READ_ONCE(gpucrypt_params.timeout_ms));
}

#endif /* GPUCRYPT_PARAMS_H */
