// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /dev/gpucrypt, and the tables in /proc/driver. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "control/control.h"
#include "service/service.h"
#include "skcipher/skcipher.h"
#include "worker/worker.h"

/* Tables of any length, which a sysfs file cannot hold. */
#define CLIENTS_FILE "driver/" KBUILD_MODNAME
#define SERVICES_FILE CLIENTS_FILE "-services"

struct session {
	struct mutex lock;	/* for all but the wait queue */
	struct gpucrypt_attachment *attachment;
	fl_owner_t owner;	/* the descriptor table of the process that attached */
	enum gpucrypt_end end;	/* once the attachment is closed */
	bool standby;
	atomic_t pausing;
	wait_queue_head_t readers;
};

/* A worker on standby has released its GPU for want of gain. The worker decides that itself. */
static atomic_t standing_by;
static atomic_t selftests;
/* The one session that may bypass the GPU. */
static struct session *measurer;

unsigned int gpucrypt_standby_count(void)
{
	return atomic_read(&standing_by);
}

static int device_open(struct inode *inode, struct file *file)
{
	struct session *session;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	/* udev has `gpucrypt` open this early in a boot. */
	gpucrypt_drivers_look_again();
	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return -ENOMEM;
	mutex_init(&session->lock);
	init_waitqueue_head(&session->readers);
	file->private_data = session;
	return stream_open(inode, file);
}

static void set_standby(struct session *session, bool standby)
{
	atomic_add(standby - session->standby, &standing_by);
	session->standby = standby;
}

static void close_attachment(struct session *session, bool engine_stopped)
{
	struct gpucrypt_attachment *attachment = session->attachment;

	if (!attachment)
		return;
	kref_get(&attachment->refs);
	gpucrypt_attachment_close(attachment, engine_stopped);
	session->end = atomic_read(&attachment->end);
	session->attachment = NULL;
	gpucrypt_attachment_put(attachment);
}

/* Release would come too late: a child may hold the descriptor long after the worker's death. */
static int device_flush(struct file *file, fl_owner_t owner)
{
	struct session *session = file->private_data;

	mutex_lock(&session->lock);
	if (owner == session->owner)
		close_attachment(session, false);
	mutex_unlock(&session->lock);
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	close_attachment(session, false);
	set_standby(session, false);
	if (atomic_read(&session->pausing))
		gpucrypt_workers_pause(-1);
	if (READ_ONCE(measurer) == session) {
		gpucrypt_clients_bypass(0);
		/* That before the next one's requests. Pairs with bypass(). */
		smp_store_release(&measurer, NULL);
	}
	kfree(session);
	return 0;
}

static ssize_t device_read(struct file *file, char __user *to, size_t length, loff_t *unused)
{
	struct session *session = file->private_data;
	struct gpucrypt_event event = { .state = GPUCRYPT_STATE_ENDED };
	int err = 0;

	if (length < sizeof(event))
		return -EINVAL;
	mutex_lock(&session->lock);
	if (session->attachment) {
		/* A full barrier: an event that comes after this is not lost. */
		atomic_xchg(&session->attachment->unread, 0);
		event.state = gpucrypt_attachment_state(session->attachment);
		if (event.state == GPUCRYPT_STATE_ENDED)
			event.end = atomic_read(&session->attachment->end);
	} else {
		event.end = session->end;
		err = session->end ? 0 : -ENOTCONN;
	}
	mutex_unlock(&session->lock);
	if (err)
		return err;
	return copy_to_user(to, &event, sizeof(event)) ? -EFAULT : sizeof(event);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct session *session = file->private_data;
	bool ready;

	poll_wait(file, &session->readers, table);
	mutex_lock(&session->lock);
	ready = !session->attachment || atomic_read(&session->attachment->unread) ||
		gpucrypt_attachment_ended(session->attachment);
	mutex_unlock(&session->lock);
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}

/* The first field is the protocol in every version, and is answered before the rest is judged. */
static int read_request(struct gpucrypt_attach *request, struct gpucrypt_attach __user *user,
			unsigned int size)
{
	u32 protocol;

	if (get_user(protocol, &user->protocol) || put_user(GPUCRYPT_PROTOCOL, &user->protocol))
		return -EFAULT;
	if (protocol != GPUCRYPT_PROTOCOL) {
		pr_warn_once("refused a worker with protocol %u, not %u; the CPU serves. Install one release of both, and reboot\n",
			     protocol, GPUCRYPT_PROTOCOL);
		return -EPROTONOSUPPORT;
	}
	if (size != sizeof(*request))
		return -EINVAL;
	if (copy_from_user(request, user, sizeof(*request)))
		return -EFAULT;
	if (request->numa_node < NUMA_NO_NODE || request->algorithms & ~GPUCRYPT_ALL_ALGORITHMS)
		return -EINVAL;
	if (!gpucrypt_uuid_valid(request->uuid) || (request->algorithms && !request->uuid[0]))
		return -EINVAL;
	/* A service's arena gets no key and no cipher's data. */
	if (request->algorithms && memchr_inv(&request->service, 0, sizeof(request->service)))
		return -EINVAL;
	return 0;
}

static int attach(struct session *session, struct gpucrypt_attach __user *user, unsigned int size)
{
	struct gpucrypt_attachment *attachment = ERR_PTR(-EBUSY);
	struct gpucrypt_attach request;
	int err = read_request(&request, user, size);

	if (err)
		return err;
	mutex_lock(&session->lock);
	if (!session->attachment && !session->end)
		attachment = gpucrypt_attachment_open(&request, &session->readers);
	if (!IS_ERR(attachment)) {
		session->attachment = attachment;
		session->owner = current->files;
		set_standby(session, false);
	}
	mutex_unlock(&session->lock);
	return PTR_ERR_OR_ZERO(attachment);
}

static int detach(struct session *session, bool engine_stopped)
{
	int err = 0;

	mutex_lock(&session->lock);
	if (!session->attachment)
		err = -ENOTCONN;
	else if (engine_stopped)
		close_attachment(session, true);
	else
		gpucrypt_attachment_end(session->attachment, GPUCRYPT_END_DETACHED);
	mutex_unlock(&session->lock);
	return err;
}

static int stand_by(struct session *session)
{
	int err;

	mutex_lock(&session->lock);
	err = session->attachment ? -EBUSY : 0;
	set_standby(session, !err);
	mutex_unlock(&session->lock);
	return err;
}

static int report_usage(struct session *session, struct gpucrypt_usage __user *user)
{
	struct gpucrypt_usage usage = {
		.bytes = gpucrypt_stats_sum(&gpucrypt_stats, GPUCRYPT_STAT_CPU_BYTES) +
			 gpucrypt_stats_sum(&gpucrypt_stats, GPUCRYPT_STAT_OFFLOADED_BYTES),
		.offload = READ_ONCE(gpucrypt_params.offload),
		.selftests = atomic_read(&selftests),
		.paused = gpucrypt_workers_are_paused(),
	};
	unsigned int i;

	if (usage.offload == GPUCRYPT_OFFLOAD_AUTO && gpucrypt_clients_any_always())
		usage.offload = GPUCRYPT_OFFLOAD_ALWAYS;
	mutex_lock(&session->lock);
	for (i = 0; session->attachment && i < session->attachment->arena.geometry.ring_count; i++)
		usage.auto_served += READ_ONCE(session->attachment->rings[i].auto_served);
	mutex_unlock(&session->lock);
	return copy_to_user(user, &usage, sizeof(usage)) ? -EFAULT : 0;
}

static int set_volume(struct gpucrypt_setting __user *user)
{
	struct gpucrypt_setting setting;

	return copy_from_user(&setting, user, sizeof(setting)) ? -EFAULT :
								 gpucrypt_clients_set(&setting);
}

static int set_quarantine(struct gpucrypt_finding __user *user)
{
	struct gpucrypt_finding finding;

	return copy_from_user(&finding, user, sizeof(finding)) ? -EFAULT :
								 gpucrypt_quarantine_set(&finding);
}

static int pause_workers(struct session *session)
{
	if (!atomic_xchg(&session->pausing, 1))
		gpucrypt_workers_pause(1);
	return 0;
}

static int bypass(struct session *session, u64 __user *user)
{
	struct session *other;
	u64 sequence;

	if (get_user(sequence, user))
		return -EFAULT;
	other = cmpxchg(&measurer, NULL, session);
	if (other && other != session)
		return -EBUSY;
	gpucrypt_clients_bypass(sequence);
	return 0;
}

static int selftest(void)
{
	int passed = 0, err = 0;
	unsigned int i;

	atomic_inc(&selftests);
	for (i = 0; i < GPUCRYPT_MAX_WORKERS && !err; i++) {
		struct gpucrypt_attachment *attachment = gpucrypt_workers_get(i);

		if (!attachment)
			continue;
		if (gpucrypt_attachment_state(attachment) == GPUCRYPT_STATE_SERVING &&
		    !attachment->service) {
			err = gpucrypt_probe(attachment);
			if (err == -EBADMSG)
				gpucrypt_quarantine_blame(attachment, GPUCRYPT_CHECK_SELFTEST,
							  GPUCRYPT_OP_COUNT, 0);
			passed++;
		}
		gpucrypt_attachment_put(attachment);
	}
	if (err)
		return err == -ENOMEM ? err : -EIO;
	return passed;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	/* The descriptor may have been handed to a process with fewer rights. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if ((command & ~IOCSIZE_MASK) == (GPUCRYPT_IOC_ATTACH & ~IOCSIZE_MASK))
		return attach(file->private_data, (void __user *)argument, _IOC_SIZE(command));
	if (command == GPUCRYPT_IOC_LEAVE || command == GPUCRYPT_IOC_DETACH)
		return detach(file->private_data, command == GPUCRYPT_IOC_DETACH);
	if (command == GPUCRYPT_IOC_SELFTEST)
		return selftest();
	if (command == GPUCRYPT_IOC_STANDBY)
		return stand_by(file->private_data);
	if (command == GPUCRYPT_IOC_USAGE)
		return report_usage(file->private_data, (void __user *)argument);
	if (command == GPUCRYPT_IOC_SET)
		return set_volume((void __user *)argument);
	if (command == GPUCRYPT_IOC_QUARANTINE)
		return set_quarantine((void __user *)argument);
	if (command == GPUCRYPT_IOC_PAUSE)
		return pause_workers(file->private_data);
	if (command == GPUCRYPT_IOC_BYPASS)
		return bypass(file->private_data, (void __user *)argument);
	return -ENOTTY;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.flush = device_flush,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.mode = 0600,
	.fops = &operations,
};

int gpucrypt_device_register(void)
{
	int err;

	device.groups = gpucrypt_sysfs_groups();
	/* Before the device, whose arrival has udev run `gpucrypt apply`. */
	if (!proc_create_single(CLIENTS_FILE, 0444, NULL, gpucrypt_clients_show))
		return -ENOMEM;
	err = -ENOMEM;
	if (!proc_create_single(SERVICES_FILE, 0444, NULL, gpucrypt_directory_show))
		goto undo_clients;
	err = misc_register(&device);
	if (err)
		goto undo_services;
	gpucrypt_quarantine_announce_on(device.this_device);
	return 0;

undo_services:
	remove_proc_entry(SERVICES_FILE, NULL);
undo_clients:
	remove_proc_entry(CLIENTS_FILE, NULL);
	return err;
}

void gpucrypt_device_unregister(void)
{
	gpucrypt_quarantine_announce_on(NULL);
	misc_deregister(&device);
	remove_proc_entry(SERVICES_FILE, NULL);
	remove_proc_entry(CLIENTS_FILE, NULL);
}
