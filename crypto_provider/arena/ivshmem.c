// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A guest's arena is the memory of an ivshmem device. We are its driver while it
 * is attached, so that the kernel tells us before the memory is unplugged. Other
 * programs use such devices too, so we take only one that an attach has named.
 */
#include <linux/io.h>
#include <linux/pci.h>
#include <linux/vmalloc.h>

#include "arena/arena.h"

#define IVSHMEM_DEVICE	0x1110
#define IVSHMEM_BAR	2

static DEFINE_MUTEX(bind_lock);		/* taken before a device's lock */
static struct gpucrypt_arena *binding;	/* set only under it */

/*
 * The memory is the host's RAM, but firmware marks PCI windows as uncached, and
 * memremap() then maps them so. On AMD hosts that takes effect, and slows every
 * copy. vmap_pfn() maps as it is told; it refuses pages of the guest's own RAM.
 */
static bool uses_vmap(const struct gpucrypt_arena *arena)
{
	return IS_ENABLED(CONFIG_VMAP_PFN) && !pfn_valid(arena->first_pfn);
}

static void *map_cached(const struct gpucrypt_arena *arena)
{
	unsigned long count = PFN_UP(arena->layout.size), *pfns, i;
	void *base;

	if (!uses_vmap(arena))
		return memremap(PFN_PHYS(arena->first_pfn), arena->layout.size, MEMREMAP_WB);
	pfns = kvmalloc_array(count, sizeof(*pfns), GFP_KERNEL);
	if (!pfns)
		return NULL;
	for (i = 0; i < count; i++)
		pfns[i] = arena->first_pfn + i;
	base = vmap_pfn(pfns, count, pgprot_decrypted(PAGE_KERNEL));
	kvfree(pfns);
	return base;
}

static int ivshmem_probe(struct pci_dev *device, const struct pci_device_id *id)
{
	struct gpucrypt_arena *arena = READ_ONCE(binding);
	int err;

	if (!arena || arena->device != device)
		return -ENODEV;
	err = pci_enable_device_mem(device);
	if (err)
		return err;
	err = pci_request_region(device, IVSHMEM_BAR, KBUILD_MODNAME);
	if (err)
		goto undo_enable;
	arena->first_pfn = PHYS_PFN(pci_resource_start(device, IVSHMEM_BAR));
	arena->base = map_cached(arena);
	err = -ENOMEM;
	if (!arena->base)
		goto undo_request;
	pci_set_drvdata(device, arena);
	return 0;

undo_request:
	pci_release_region(device, IVSHMEM_BAR);
undo_enable:
	pci_disable_device(device);
	return err;
}

/* The memory stays until this returns. */
static void ivshmem_remove(struct pci_dev *device)
{
	struct gpucrypt_arena *arena = pci_get_drvdata(device);

	wait_for_completion(&arena->settled);
	if (arena->revoke)
		arena->revoke(arena);

	mutex_lock(&arena->map_lock);
	if (uses_vmap(arena))
		vunmap(arena->base);
	else
		memunmap(arena->base);
	arena->base = NULL;
	mutex_unlock(&arena->map_lock);
	pci_release_region(device, IVSHMEM_BAR);
	pci_disable_device(device);
}

/* There is no MODULE_DEVICE_TABLE, since such a device is no reason to load the module. */
static const struct pci_device_id ids[] = {
	{ PCI_DEVICE(PCI_VENDOR_ID_REDHAT_QUMRANET, IVSHMEM_DEVICE) },
	{}
};

static struct pci_driver driver = {
	.name = KBUILD_MODNAME,
	.id_table = ids,
	.probe = ivshmem_probe,
	.remove = ivshmem_remove,
	.driver.suppress_bind_attrs = true,
};

static int bind_device(struct gpucrypt_arena *arena)
{
	int err;

	if (!arena->device || !pci_match_id(ids, arena->device))
		return -ENODEV;
	if (pci_resource_len(arena->device, IVSHMEM_BAR) < arena->layout.size)
		return -EINVAL;
	mutex_lock(&bind_lock);
	WRITE_ONCE(binding, arena);
	err = device_driver_attach(&driver.driver, &arena->device->dev);
	WRITE_ONCE(binding, NULL);
	mutex_unlock(&bind_lock);
	return err;
}

int gpucrypt_ivshmem_map(struct gpucrypt_arena *arena, u64 address)
{
	int err;

	if (address >> 16 > INT_MAX)
		return -ENODEV;
	arena->device = pci_get_domain_bus_and_slot(address >> 16, (u8)(address >> 8), (u8)address);
	err = bind_device(arena);
	if (err)
		pci_dev_put(arena->device);
	return err;
}

/* The device may be gone already, or belong to a later attachment. */
void gpucrypt_ivshmem_unmap(struct gpucrypt_arena *arena)
{
	struct device *device = &arena->device->dev;
	bool bound;

	mutex_lock(&bind_lock);
	device_lock(device);
	bound = dev_get_drvdata(device) == arena;
	device_unlock(device);
	if (bound)
		device_release_driver(device);
	mutex_unlock(&bind_lock);
	pci_dev_put(arena->device);
}

int gpucrypt_ivshmem_register(void)
{
	return pci_register_driver(&driver);
}

void gpucrypt_ivshmem_unregister(void)
{
	pci_unregister_driver(&driver);
}
