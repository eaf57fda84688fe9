/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What user space sees: /dev/gpucrypt, /proc and sysfs. */
#ifndef GPUCRYPT_CONTROL_H
#define GPUCRYPT_CONTROL_H

#include "common/common.h"

/* device.c */
int gpucrypt_device_register(void);
void gpucrypt_device_unregister(void);
unsigned int gpucrypt_standby_count(void);

/* sysfs.c */
const struct attribute_group **gpucrypt_sysfs_groups(void);

#endif /* GPUCRYPT_CONTROL_H */
