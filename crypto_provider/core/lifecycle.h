/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_LIFECYCLE_H
#define GPUCRYPT_LIFECYCLE_H

#include "attachment.h"

struct gpucrypt_attachment *gpucrypt_lifecycle_open(const struct gpucrypt_attach *request,
						    wait_queue_head_t *readers);
void gpucrypt_lifecycle_close(struct gpucrypt_attachment *attachment, bool engine_stopped);

#endif /* GPUCRYPT_LIFECYCLE_H */
