/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_XTS_IV_H
#define GPUCRYPT_XTS_IV_H

#include "request.h"

int gpucrypt_xts_iv_init(struct gpucrypt_tfm *tfm, const char *cipher);
void gpucrypt_xts_iv_free(struct gpucrypt_tfm *tfm);
int gpucrypt_xts_iv_setkey(struct gpucrypt_tfm *tfm, const u8 *key, unsigned int length);
void gpucrypt_xts_iv_output(const struct gpucrypt_tfm *tfm, u8 *output, const u8 *iv,
			    unsigned int length);

/*
 * Whether we can leave what the CPU's driver would; always true in other modes. After
 * ciphertext stealing, AES-NI's output IV depends on where the request's pages end.
 */
static inline bool gpucrypt_xts_iv_known(const struct gpucrypt_tfm *tfm, unsigned int length)
{
	return tfm->xts_iv == GPUCRYPT_XTS_IV_UNCHANGED ||
	       (tfm->xts_iv == GPUCRYPT_XTS_IV_NEXT_TWEAK && !(length % GPUCRYPT_BLOCK));
}

#endif /* GPUCRYPT_XTS_IV_H */
