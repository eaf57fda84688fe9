/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_ERASURE_H
#define GPUCRYPT_ERASURE_H

#include "attachment.h"

enum gpucrypt_key_end {
	GPUCRYPT_KEY_REPLACED,
	GPUCRYPT_KEY_FREED,
};

void gpucrypt_erasure_forget(struct gpucrypt_key *key, enum gpucrypt_key_end end);
void gpucrypt_erasure_withdraw(const struct gpucrypt_key *key);
void gpucrypt_erasure_work(struct work_struct *work);
void gpucrypt_erasure_note_end(struct gpucrypt_attachment *attachment);
void gpucrypt_erasure_note_stopped(struct gpucrypt_attachment *attachment);
unsigned int gpucrypt_erasure_unconfirmed(void);

#endif /* GPUCRYPT_ERASURE_H */
