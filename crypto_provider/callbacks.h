/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_CALLBACKS_H
#define GPUCRYPT_CALLBACKS_H

#include "request.h"

void gpucrypt_callbacks_init(void);
void gpucrypt_callbacks_exit(void);

bool gpucrypt_callbacks_prepare(struct gpucrypt_request *r);
void gpucrypt_callbacks_complete(struct gpucrypt_request *r);
void gpucrypt_callbacks_release(struct gpucrypt_tfm *tfm);

#endif /* GPUCRYPT_CALLBACKS_H */
