/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_CLIENTS_H
#define GPUCRYPT_CLIENTS_H

#include "job.h"

struct seq_file;

int gpucrypt_clients_add(struct gpucrypt_client *client, const struct gpucrypt_service *service,
			 enum gpucrypt_algorithm algorithm);
void gpucrypt_clients_remove(struct gpucrypt_client *client);
int gpucrypt_clients_name(const struct gpucrypt_naming *naming);
bool gpucrypt_clients_any_always(void);
int gpucrypt_clients_show(struct seq_file *file, void *unused);

#endif /* GPUCRYPT_CLIENTS_H */
