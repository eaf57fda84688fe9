/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_STANDBY_H
#define GPUCRYPT_STANDBY_H

#include "attachment.h"

void gpucrypt_standby_add(int change);
unsigned int gpucrypt_standby_count(void);
void gpucrypt_standby_note_selftest(void);
struct gpucrypt_usage gpucrypt_standby_usage(const struct gpucrypt_attachment *attachment);

#endif /* GPUCRYPT_STANDBY_H */
