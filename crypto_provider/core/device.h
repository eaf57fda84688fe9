/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_DEVICE_H
#define GPUCRYPT_DEVICE_H

int gpucrypt_device_register(void);
void gpucrypt_device_unregister(void);

#endif /* GPUCRYPT_DEVICE_H */
