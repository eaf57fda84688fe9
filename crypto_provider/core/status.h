/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_STATUS_H
#define GPUCRYPT_STATUS_H

#include <linux/sysfs.h>

extern const struct attribute_group gpucrypt_status_group;

#endif /* GPUCRYPT_STATUS_H */
