/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef GPUCRYPT_RAID_OPERATIONS_H
#define GPUCRYPT_RAID_OPERATIONS_H

struct dma_device;

void gpucrypt_operations_offer(struct dma_device *device);

#endif /* GPUCRYPT_RAID_OPERATIONS_H */
