/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_DRIVERS_H
#define GPUCRYPT_DRIVERS_H

int gpucrypt_drivers_register(void);
void gpucrypt_drivers_unregister(void);

#endif /* GPUCRYPT_DRIVERS_H */
