/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_CALLBACKS_H
#define GPUCRYPT_CALLBACKS_H

#include "job.h"

void gpucrypt_callbacks_init(void);
void gpucrypt_callbacks_exit(void);

bool gpucrypt_callbacks_claim(struct gpucrypt_client *client);
void gpucrypt_callbacks_release(struct gpucrypt_client *client);
void gpucrypt_callbacks_complete(struct gpucrypt_job *job);
void gpucrypt_callbacks_complete_all(struct gpucrypt_transfers *jobs, bool in_submitter);

/* Returns false if the job's callback has nowhere to run yet. */
static inline bool gpucrypt_callbacks_prepare(struct gpucrypt_job *job)
{
	return !job->callback_may_sleep || READ_ONCE(job->client->callbacks) ||
	       gpucrypt_callbacks_claim(job->client);
}

#endif /* GPUCRYPT_CALLBACKS_H */
