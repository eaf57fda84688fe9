// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Takes the place of the whole module on a kernel whose md would not use it. */
#include <linux/module.h>

static int __init gpucrypt_raid_refuse(void)
{
	pr_err("needs a 64-bit kernel with MD_RAID456, ASYNC_TX_DMA and DMA_ENGINE_RAID, and without ASYNC_TX_ENABLE_CHANNEL_SWITCH\n");
	return -EOPNOTSUPP;
}

module_init(gpucrypt_raid_refuse);

MODULE_DESCRIPTION("RAID parity on a GPU, which this kernel cannot use");
MODULE_LICENSE("Dual MIT/GPL");
