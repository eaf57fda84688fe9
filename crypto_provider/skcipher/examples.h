/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_EXAMPLES_H
#define GPUCRYPT_EXAMPLES_H

#include "../core/job.h"

struct gpucrypt_examples *gpucrypt_examples_make(u64 algorithms, unsigned int longest);
void gpucrypt_examples_free(struct gpucrypt_examples *examples);

#endif /* GPUCRYPT_EXAMPLES_H */
