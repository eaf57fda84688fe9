// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * /dev/page_hashes: write up to 32 pages at once, and then read the SHA-256
 * of each, which is what the lowest level of a dm-verity or fs-verity tree holds.
 */
#include <crypto/sha2.h>
#include <gpucrypt_service.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#define BLOCK		4096
#define MOST_BLOCKS	32

static struct gpucrypt_handle *service;
static DEFINE_MUTEX(lock);	/* for all below */
static u8 *data, *hashes;
static size_t hash_bytes;

static bool accepts(const struct gpucrypt_task *task)
{
	return !(task->input_bytes % BLOCK) &&
	       task->output_bytes == task->input_bytes / BLOCK * SHA256_DIGEST_SIZE;
}

/* Every entry of the input has whole pages, in our own list and in that of a check. */
static void compute(const struct gpucrypt_task *task)
{
	struct scatterlist *entry = task->input;
	int outputs = sg_nents_for_len(task->output, task->output_bytes);
	unsigned int done, offset = 0;
	u8 hash[SHA256_DIGEST_SIZE];

	for (done = 0; done < task->output_bytes; done += sizeof(hash), offset += BLOCK) {
		if (offset == entry->length) {
			entry = sg_next(entry);
			offset = 0;
		}
		sha256(sg_virt(entry) + offset, BLOCK, hash);
		sg_pcopy_from_buffer(task->output, outputs, hash, sizeof(hash), done);
	}
}

static const struct gpucrypt_service_type type = {
	.name = "page-hashes",
	.version = 1,
	.accepts = accepts,
	.compute = compute,
};

static ssize_t hash_pages(struct file *file, const char __user *from, size_t bytes, loff_t *at)
{
	struct scatterlist input, output;
	struct gpucrypt_task task = { &input, &output, bytes, bytes / BLOCK * SHA256_DIGEST_SIZE };
	int err;

	if (bytes > MOST_BLOCKS * BLOCK)
		return -EMSGSIZE;
	sg_init_one(&input, data, task.input_bytes);
	sg_init_one(&output, hashes, task.output_bytes);
	mutex_lock(&lock);
	err = copy_from_user(data, from, bytes) ? -EFAULT : gpucrypt_service_call(service, &task);
	hash_bytes = err ? 0 : task.output_bytes;
	mutex_unlock(&lock);
	return err ? err : (ssize_t)bytes;
}

static ssize_t read_hashes(struct file *file, char __user *to, size_t bytes, loff_t *at)
{
	ssize_t result;

	mutex_lock(&lock);
	result = simple_read_from_buffer(to, bytes, at, hashes, hash_bytes);
	mutex_unlock(&lock);
	return result;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE, .write = hash_pages, .read = read_hashes,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR, .name = KBUILD_MODNAME, .fops = &operations,
};

static int __init page_hashes_init(void)
{
	int err;

	service = gpucrypt_service_get(&type);
	if (IS_ERR(service))
		return PTR_ERR(service);
	data = alloc_pages_exact((MOST_BLOCKS + 1) * BLOCK, GFP_KERNEL);
	hashes = data + MOST_BLOCKS * BLOCK;
	err = data ? misc_register(&device) : -ENOMEM;
	if (err && data)
		free_pages_exact(data, (MOST_BLOCKS + 1) * BLOCK);
	if (err)
		gpucrypt_service_put(service);
	return err;
}

static void __exit page_hashes_exit(void)
{
	misc_deregister(&device);
	gpucrypt_service_put(service);
	free_pages_exact(data, (MOST_BLOCKS + 1) * BLOCK);
}

module_init(page_hashes_init);
module_exit(page_hashes_exit);
MODULE_DESCRIPTION("An example of a gpucrypt service: the SHA-256 of each page");
MODULE_LICENSE("Dual MIT/GPL");
