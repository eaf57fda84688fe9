// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The life of an attachment: open -> probing -> serving -> end -> torn down -> close
 *
 * Open and close are the worker's doing, and map and unmap its arena.
 */
#include <linux/ctype.h>
#include <linux/pid.h>
#include <linux/sched.h>

#include "service/service.h"
#include "worker/worker.h"

static void admit(struct work_struct *work)
{
	struct gpucrypt_attachment *attachment = container_of(work, typeof(*attachment),
							      probe_work);
	int err = gpucrypt_probe(attachment);

	if (gpucrypt_attachment_ended(attachment))
		return;
	if (err == -EBADMSG) {
		gpucrypt_quarantine_blame(attachment, GPUCRYPT_CHECK_PROBE, GPUCRYPT_OP_COUNT, 0);
		return;
	}
	if (err) {
		pr_warn("worker %llu could not be probed: error %d\n", attachment->id, err);
		gpucrypt_attachment_end(attachment, GPUCRYPT_END_PROBE_ERROR);
		return;
	}
	if (!attachment->service)
		gpucrypt_stat_inc(GPUCRYPT_STAT_ATTACHMENTS);
	gpucrypt_workers_admit(attachment);
	pr_info("worker %llu serves: %s engine on %s\n", attachment->id, attachment->engine,
		attachment->device);
	gpucrypt_attachment_notify(attachment);
}

/* It goes to the log and into a table with fields between spaces. */
static void copy_label(char *to, const char *from, size_t size, char space)
{
	size_t i;

	for (i = 0; i < size - 1 && from[i]; i++)
		to[i] = isascii(from[i]) && isgraph(from[i]) ? from[i] : space;
	if (!i)
		to[0] = '?';
}

/* When this returns, no request uses the arena. */
static void end_and_wait(struct gpucrypt_attachment *attachment, enum gpucrypt_end reason)
{
	gpucrypt_attachment_end(attachment, reason);
	wait_for_completion(&attachment->torn_down);
	/* For requests that found it live. */
	synchronize_rcu();
	cancel_delayed_work_sync(&attachment->tend_work);
}

static void revoke(struct gpucrypt_arena *arena)
{
	end_and_wait(container_of(arena, struct gpucrypt_attachment, arena), GPUCRYPT_END_UNPLUGGED);
}

/*
 * The arena may be cleared only if no other attachment has it, and must be clear
 * before an erasure can find it in the table. So attachments join one at a time.
 */
static int join_workers(struct gpucrypt_attachment *attachment)
{
	struct gpucrypt_control *control = attachment->arena.control;
	static DEFINE_MUTEX(join_lock);
	int err;

	mutex_lock(&join_lock);
	err = gpucrypt_workers_may_add(attachment);
	if (!err) {
		gpucrypt_arena_wipe(&attachment->arena);
		gpucrypt_rings_start(attachment);
		WRITE_ONCE(control->erase_requested, 0);
		WRITE_ONCE(control->erase_confirmed, 0);
		WRITE_ONCE(control->reset_requested, 0);
		WRITE_ONCE(control->reset_confirmed, 0);
		WRITE_ONCE(control->reset_finished, 0);
		err = gpucrypt_workers_add(attachment);
	}
	mutex_unlock(&join_lock);
	return err;
}

static int take_service(struct gpucrypt_attachment *attachment,
			const struct gpucrypt_service_id *named)
{
	struct gpucrypt_named_service *service;

	if (attachment->algorithms)
		return 0;
	service = gpucrypt_directory_get(named->name, named->version, GPUCRYPT_PARTY_WORKER);
	if (!IS_ERR(service))
		attachment->service = service;
	return PTR_ERR_OR_ZERO(service);
}

static void release(struct gpucrypt_attachment *attachment)
{
	if (attachment->service)
		gpucrypt_directory_put(attachment->service, GPUCRYPT_PARTY_WORKER);
	gpucrypt_attachment_put(attachment);
}

/* @readers is woken with events for the worker, and must last until the attachment is closed. */
struct gpucrypt_attachment *gpucrypt_attachment_open(const struct gpucrypt_attach *request,
						     wait_queue_head_t *readers)
{
	struct gpucrypt_attachment *attachment = gpucrypt_attachment_new();
	int err;

	if (!attachment)
		return ERR_PTR(-ENOMEM);
	INIT_WORK(&attachment->probe_work, admit);
	attachment->readers = readers;
	attachment->pid = task_tgid_nr(current);
	attachment->numa_node = request->numa_node;
	attachment->algorithms = request->algorithms;
	copy_label(attachment->engine, request->engine, sizeof(attachment->engine), '_');
	copy_label(attachment->device, request->device, sizeof(attachment->device), ' ');
	strscpy(attachment->uuid, request->uuid, sizeof(attachment->uuid));

	err = take_service(attachment, &request->service) ?:
	      gpucrypt_arena_map(&attachment->arena, request);
	if (err)
		goto undo_alloc;
	err = gpucrypt_keys_init(&attachment->keys, &attachment->arena) ?:
	      gpucrypt_rings_alloc(attachment) ?: join_workers(attachment);
	if (err)
		goto undo_map;

	gpucrypt_arena_guard(&attachment->arena, revoke);
	queue_work(gpucrypt_chore_wq, &attachment->probe_work);
	return attachment;

undo_map:
	gpucrypt_arena_unmap(&attachment->arena);
undo_alloc:
	release(attachment);
	return ERR_PTR(err);
}

/* Gives the memory back, and drops the reference that open returned. */
void gpucrypt_attachment_close(struct gpucrypt_attachment *attachment, bool engine_stopped)
{
	/* The probe ends with the attachment. */
	end_and_wait(attachment, engine_stopped ? GPUCRYPT_END_DETACHED : GPUCRYPT_END_CLOSED);
	flush_work(&attachment->end_work);
	cancel_work_sync(&attachment->probe_work);
	if (engine_stopped)
		gpucrypt_erasure_note_stopped(attachment);
	/* A late GPU may have written plaintext since the teardown. */
	gpucrypt_arena_wipe(&attachment->arena);
	/* This waits for requests and erasures that found it under RCU, and may queue work. */
	gpucrypt_workers_remove(attachment);
	cancel_work_sync(&attachment->erase_work);
	cancel_delayed_work_sync(&attachment->reset_work);
	gpucrypt_arena_unmap(&attachment->arena);
	release(attachment);
}
