/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The table of named services, which other modules call and workers offer. */
#ifndef GPUCRYPT_SERVICE_H
#define GPUCRYPT_SERVICE_H

#include "arena/arena.h"

struct seq_file;

enum gpucrypt_party {
	GPUCRYPT_PARTY_CALLER,
	GPUCRYPT_PARTY_WORKER,
};

void gpucrypt_directory_exit(void);

struct gpucrypt_named_service *gpucrypt_directory_get(const char *name, u32 version,
						      enum gpucrypt_party party);
void gpucrypt_directory_put(struct gpucrypt_named_service *entry, enum gpucrypt_party party);
void gpucrypt_directory_lift_quarantine(void);
int gpucrypt_directory_show(struct seq_file *file, void *unused);

#endif /* GPUCRYPT_SERVICE_H */
