/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_PROBE_H
#define GPUCRYPT_PROBE_H

#include "attachment.h"

/* Only while the module loads, before any worker can attach. */
void gpucrypt_probe_add_service(struct gpucrypt_service *service);

int gpucrypt_probe(struct gpucrypt_attachment *attachment);

#endif /* GPUCRYPT_PROBE_H */
