/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What user space sees: /dev/gpucrypt, sysfs, and the volumes that it names. */
#ifndef GPUCRYPT_CONTROL_H
#define GPUCRYPT_CONTROL_H

#include "common/common.h"

/* device.c */
int gpucrypt_device_register(void);
void gpucrypt_device_unregister(void);
unsigned int gpucrypt_standby_count(void);

/* sysfs.c */
const struct attribute_group **gpucrypt_sysfs_groups(void);

/* volumes.c */
struct seq_file;

int gpucrypt_clients_add(struct gpucrypt_client *client, const struct gpucrypt_service *service,
			 enum gpucrypt_algorithm algorithm);
void gpucrypt_clients_remove(struct gpucrypt_client *client);
int gpucrypt_clients_name(const struct gpucrypt_naming *naming);
int gpucrypt_clients_set(const struct gpucrypt_setting *setting);
void gpucrypt_clients_hold(bool hold);
bool gpucrypt_clients_any_always(void);
int gpucrypt_clients_show(struct seq_file *file, void *unused);

/* watch.c */
struct gpucrypt_watch;

struct gpucrypt_watch *gpucrypt_watch_start(u64 address);
int gpucrypt_watch_end(struct gpucrypt_watch *watch, struct gpucrypt_seen __user *to);
bool gpucrypt_watch_note(u32 client_id, const struct page *page);

/* Whether the client has written to watched memory, or is about to. From any context. */
static inline bool gpucrypt_watch_sees(const struct gpucrypt_client *client,
				       struct scatterlist *dst)
{
	return unlikely(READ_ONCE(gpucrypt_params.watches)) &&
	       gpucrypt_watch_note(client->id, sg_page(dst) + (dst->offset >> PAGE_SHIFT));
}

#endif /* GPUCRYPT_CONTROL_H */
