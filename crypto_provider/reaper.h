/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_REAPER_H
#define GPUCRYPT_REAPER_H

#include <linux/workqueue.h>

void gpucrypt_reaper_work(struct work_struct *work);

#endif /* GPUCRYPT_REAPER_H */
