// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A job that reads or rewrites small files of 1 to 64 KiB, one after another, in folders 0 to 15. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/pagemap.h>
#include <linux/slab.h>

#include "bench.h"

#define FOLDERS		16
#define FILES		32	/* in a folder, which is a burst */
#define LONGEST_FILE	SZ_64K

/* Returns its length. Each doubling of that is equally common. */
static ssize_t transfer(struct job *job, u8 *buffer, unsigned int folder, unsigned int number)
{
	size_t length = (SZ_1K + hash_32(folder * FILES + number, 10)) << number % 6;
	bool writes = job->load->direction == WRITES;
	u64 sent_ns = ktime_get_ns();
	loff_t position = 0;
	struct file *file;
	char name[16];
	ssize_t done;

	snprintf(name, sizeof(name), "%u/%u", folder, number);
	file = file_open_root(&job->file->f_path, name, writes ? O_WRONLY | O_CREAT : O_RDONLY, 0600);
	if (IS_ERR(file))
		return PTR_ERR(file);
	if (!writes)
		invalidate_mapping_pages(file->f_mapping, 0, -1);
	done = writes ? kernel_write(file, buffer, length, &position) :
			kernel_read(file, buffer, length, &position);
	fput(file);
	note_latency(job, sent_ns);
	return done == length ? done : -EIO;
}

/* Writes end with what syncfs() does. */
static int run_folder(struct job *job, u8 *buffer, unsigned int folder)
{
	struct super_block *sb = file_inode(job->file)->i_sb;
	u64 start_ns = ktime_get_ns(), bytes = 0;
	ssize_t done = 0;

	for (unsigned int number = 0; number < FILES && done >= 0; number++) {
		done = transfer(job, buffer, folder, number);
		bytes += done;
		cond_resched();
	}
	if (done >= 0 && job->load->direction == WRITES) {
		down_read(&sb->s_umount);
		done = sync_filesystem(sb);
		up_read(&sb->s_umount);
	}
	note_burst(job, start_ns, bytes);
	return min(done, 0);
}

void tree_load_run(struct job *job)
{
	u64 folders = job->load->checked_requests ? FOLDERS : U64_MAX;
	u8 *buffer = kzalloc(LONGEST_FILE, GFP_KERNEL);

	job->err = buffer ? 0 : -ENOMEM;
	for (u64 done = 0; done < folders && !job->err && !READ_ONCE(job->stopping); done++)
		job->err = run_folder(job, buffer, done % FOLDERS);
	kfree(buffer);
}
