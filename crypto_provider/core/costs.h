/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_COSTS_H
#define GPUCRYPT_COSTS_H

#include <linux/sysfs.h>

#include "../uapi/gpucrypt.h"

int gpucrypt_costs_emit(char *text, int at, enum gpucrypt_op op);
const struct attribute_group *gpucrypt_costs_group(void);

#endif /* GPUCRYPT_COSTS_H */
