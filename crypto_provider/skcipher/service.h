/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_SERVICE_H
#define GPUCRYPT_SERVICE_H

#include "../core/job.h"

extern struct gpucrypt_service gpucrypt_skcipher_service;

#endif /* GPUCRYPT_SERVICE_H */
