/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_ALGORITHMS_H
#define GPUCRYPT_ALGORITHMS_H

#include "request.h"

extern struct gpucrypt_alg gpucrypt_algs[GPUCRYPT_ALGORITHM_COUNT];

#endif /* GPUCRYPT_ALGORITHMS_H */
