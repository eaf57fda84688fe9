/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_WORKQUEUES_H
#define GPUCRYPT_WORKQUEUES_H

#include <linux/workqueue.h>

/* On any CPU: polling, time-outs, teardown, and a real-time task's redos. None waits for I/O. */
extern struct workqueue_struct *gpucrypt_reap_wq;
/* Redos, checks, brief polling, and callbacks that do not sleep. None of them waits for I/O. */
extern struct workqueue_struct *gpucrypt_request_wq;
/* Work that no request waits for: probes, late erasures, and spare callback queues. */
extern struct workqueue_struct *gpucrypt_chore_wq;

int gpucrypt_workqueues_init(void);
void gpucrypt_workqueues_exit(void);

#endif /* GPUCRYPT_WORKQUEUES_H */
