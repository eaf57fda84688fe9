/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_MAIN_H
#define GPUCRYPT_MAIN_H

#include <linux/workqueue.h>

/* Reaping, time-outs and teardown. Nothing on it waits for I/O. */
extern struct workqueue_struct *gpucrypt_reap_wq;
/* Redos, checks, and callbacks that may sleep. */
extern struct workqueue_struct *gpucrypt_request_wq;
/* Work that no request waits for: probes and late erasures. */
extern struct workqueue_struct *gpucrypt_chore_wq;

#endif /* GPUCRYPT_MAIN_H */
