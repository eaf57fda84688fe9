/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_MAIN_H
#define GPUCRYPT_MAIN_H

#include <linux/workqueue.h>

/* Reaping, time-outs and teardown. Nothing on it waits for I/O. */
extern struct workqueue_struct *gpucrypt_reap_wq;
/* Redos and checks. Nothing on it waits for I/O either. */
extern struct workqueue_struct *gpucrypt_request_wq;
/* Work that no request waits for: probes, late erasures, and spare callback queues. */
extern struct workqueue_struct *gpucrypt_chore_wq;

#endif /* GPUCRYPT_MAIN_H */
