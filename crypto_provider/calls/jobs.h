/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What lies behind the handles and calls of include/gpucrypt_service.h. */
#ifndef GPUCRYPT_CALL_JOBS_H
#define GPUCRYPT_CALL_JOBS_H

#include "../core/directory.h"
#include "../include/gpucrypt_service.h"

struct gpucrypt_handle {
	const struct gpucrypt_service_type *type;
	struct gpucrypt_entry *entry;
	struct gpucrypt_client client;
	atomic_t in_flight ____cacheline_aligned;	/* calls whose callback has not returned */
};

extern const struct gpucrypt_service gpucrypt_call_service;

struct gpucrypt_job *gpucrypt_call_make_job(struct gpucrypt_handle *handle,
					    struct gpucrypt_call *call, unsigned int length);
void gpucrypt_call_end_job(struct gpucrypt_handle *handle);

#endif /* GPUCRYPT_CALL_JOBS_H */
