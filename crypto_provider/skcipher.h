/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_SKCIPHER_H
#define GPUCRYPT_SKCIPHER_H

#include "params.h"
#include "request.h"

struct gpucrypt_alg {
	enum gpucrypt_op encrypt;
	enum gpucrypt_op decrypt;
	bool whole_blocks;
	struct skcipher_alg skcipher;
};

extern struct gpucrypt_alg gpucrypt_algs[GPUCRYPT_MODE_COUNT];

int gpucrypt_skciphers_register(void);
void gpucrypt_skciphers_unregister(void);

#endif /* GPUCRYPT_SKCIPHER_H */
