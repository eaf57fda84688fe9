// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Offers gpucrypt's parity service to md, as a dmaengine provider with no hardware. */
#include <linux/dma-direct.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "channel.h"
#include "operations.h"
#include "tasks.h"

#define MOST_CHANNELS 16U

static struct gpucrypt_channel channels[MOST_CHANNELS];
static unsigned int channel_count;
static struct gpucrypt_handle *parity;
static struct dma_device provider;
static struct platform_device *platform;

/* We use md's pages through their DMA addresses, so those must be neither translated nor bounced. */
static int check_mapping(struct device *device)
{
	struct page *page = alloc_page(GFP_KERNEL);
	dma_addr_t address;
	bool direct = false;

	if (!page)
		return -ENOMEM;
	address = dma_map_page(device, page, 0, PAGE_SIZE, DMA_BIDIRECTIONAL);
	if (!dma_mapping_error(device, address)) {
		direct = !get_dma_ops(device) && !dma_need_sync(device, address) &&
			 PHYS_PFN(dma_to_phys(device, address)) == page_to_pfn(page);
		dma_unmap_page(device, address, PAGE_SIZE, DMA_BIDIRECTIONAL);
	}
	__free_page(page);
	if (direct)
		return 0;
	pr_err("this machine translates or bounces DMA, as Xen and confidential guests do\n");
	return -EOPNOTSUPP;
}

static void free_channels(void)
{
	gpucrypt_service_put(parity);
	while (channel_count)
		gpucrypt_channel_free(&channels[--channel_count]);
}

static int register_provider(struct device *device)
{
	/* issue_pending() needs two. */
	unsigned int wanted = clamp(num_online_cpus(), 2U, MOST_CHANNELS);
	int err = 0;

	parity = gpucrypt_service_get(&gpucrypt_parity_type);
	if (IS_ERR(parity))
		return PTR_ERR(parity);
	provider.dev = device;
	INIT_LIST_HEAD(&provider.channels);
	gpucrypt_operations_offer(&provider);
	while (channel_count < wanted && !err) {
		struct gpucrypt_channel *channel = &channels[channel_count++];

		err = gpucrypt_channel_init(channel, parity, DIV_ROUND_UP(nr_cpu_ids, wanted));
		channel->chan.device = &provider;
		list_add_tail(&channel->chan.device_node, &provider.channels);
	}
	err = err ?: dma_async_device_register(&provider);
	if (err)
		free_channels();
	return err;
}

static ssize_t kept_on_cpu_show(struct device *device, struct device_attribute *file, char *text)
{
	unsigned long total = 0;
	unsigned int i;

	for (i = 0; i < MOST_CHANNELS; i++)
		total += READ_ONCE(channels[i].kept);
	return sysfs_emit(text, "%lu\n", total);
}
static DEVICE_ATTR_RO(kept_on_cpu);

static struct attribute *counter_attrs[] = { &dev_attr_kept_on_cpu.attr, NULL };
ATTRIBUTE_GROUPS(counter);

static int bind(struct platform_device *device)
{
	return dma_coerce_mask_and_coherent(&device->dev, DMA_BIT_MASK(64));
}

/* dmaengine finds a provider's module through its driver, which must therefore stay bound. */
static struct platform_driver driver = {
	.probe = bind,
	.driver = {
		.name = KBUILD_MODNAME,
		.dev_groups = counter_groups,
		.suppress_bind_attrs = true,
		.probe_type = PROBE_FORCE_SYNCHRONOUS,
	},
};

static int __init gpucrypt_raid_init(void)
{
	int err = gpucrypt_sums_init();

	if (err)
		return err;
	err = platform_driver_register(&driver);
	if (err)
		goto undo_sums;
	platform = platform_device_register_simple(KBUILD_MODNAME, PLATFORM_DEVID_NONE, NULL, 0);
	err = PTR_ERR_OR_ZERO(platform);
	if (err)
		goto undo_driver;
	err = platform->dev.driver ? check_mapping(&platform->dev) : -ENODEV;
	err = err ?: register_provider(&platform->dev);
	if (!err)
		return 0;

	platform_device_unregister(platform);
undo_driver:
	platform_driver_unregister(&driver);
undo_sums:
	gpucrypt_sums_exit();
	return err;
}

/* async_tx holds references to this module for as long as it is loaded, so md has gone. */
static void __exit gpucrypt_raid_exit(void)
{
	dma_async_device_unregister(&provider);
	free_channels();
	platform_device_unregister(platform);
	platform_driver_unregister(&driver);
	gpucrypt_sums_exit();
}

module_init(gpucrypt_raid_init);
module_exit(gpucrypt_raid_exit);

MODULE_DESCRIPTION("RAID 5 and 6 parity for md, through gpucrypt");
MODULE_LICENSE("Dual MIT/GPL");
