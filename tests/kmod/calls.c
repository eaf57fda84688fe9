// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tests gpucrypt_service.h. While it is loaded it holds a service, which a write to `run` calls. */
#include <gpucrypt_service.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/semaphore.h>
#include <linux/slab.h>

#define LONGEST		9000U
#define PIECES		3
#define IN_FLIGHT	16
#define GUARD		0x5a

struct item {
	struct gpucrypt_call call;
	struct completion finished;
	struct completion decided;
	struct scatterlist input_list[PIECES], output_list[PIECES];
	u8 input[LONGEST], output[LONGEST + 1], expected[LONGEST + 1];
};

static struct gpucrypt_handle *stretch;
static struct semaphore room;
static atomic_t wrong;

static u8 *byte_at(struct scatterlist *entry, unsigned int offset)
{
	for (; offset >= entry->length; entry = sg_next(entry))
		offset -= entry->length;
	return sg_virt(entry) + offset;
}

/* See tests/support/stretch_service.h. */
static void compute_stretch(const struct gpucrypt_task *task)
{
	unsigned int i, length = task->input_bytes;

	for (i = 0; i < task->output_bytes; i++)
		*byte_at(task->output, i) = *byte_at(task->input, length - 1 - i % length) +
					    task->parameters[i % 16];
}

static bool accepts_stretch(const struct gpucrypt_task *task)
{
	return task->parameters[0] != 255;
}

static const struct gpucrypt_service_type stretch_type = {
	"stretch", 1, accepts_stretch, compute_stretch
};

static unsigned int below(unsigned int limit)
{
	return get_random_u32() % limit;
}

/* The list is longer than the task, and has pieces of any length, even zero. */
static void split(struct scatterlist *list, u8 *data, unsigned int bytes)
{
	unsigned int i, piece;

	sg_init_table(list, PIECES);
	for (i = 0; i < PIECES; i++, data += piece, bytes -= piece) {
		piece = i == PIECES - 1 ? bytes : below(bytes + 1);
		sg_set_buf(&list[i], data, piece);
	}
}

static void check_and_free(struct gpucrypt_call *call)
{
	struct item *item = container_of(call, struct item, call);

	might_sleep();
	if (memcmp(item->output, item->expected, sizeof(item->output)))
		atomic_inc(&wrong);
	kfree(item);
	up(&room);
}

static struct item *make_item(void)
{
	struct item *item = kmalloc(sizeof(*item), GFP_KERNEL);
	struct gpucrypt_task *task = &item->call.task;
	unsigned int i;

	if (!item)
		return NULL;
	*task = (struct gpucrypt_task){ item->input_list, item->output_list,
					1 + below(LONGEST >> below(12)), 1 + below(LONGEST >> below(12)) };
	item->call.done = check_and_free;
	get_random_bytes(&task->parameters[1], sizeof(task->parameters) - 1);
	get_random_bytes(item->input, task->input_bytes);
	split(item->input_list, item->input, LONGEST);
	split(item->output_list, item->output, LONGEST + 1);
	memset(item->output, GUARD, sizeof(item->output));
	memset(item->expected, GUARD, sizeof(item->expected));
	for (i = 0; i < task->output_bytes; i++)
		item->expected[i] = item->input[task->input_bytes - 1 - i % task->input_bytes] +
				    task->parameters[i % 16];
	return item;
}

/* Every eighth call sleeps. The others have callbacks, which the next run or the unloading awaits. */
static int start_calls(unsigned int count)
{
	while (count--) {
		struct item *item = make_item();
		int err;

		if (!item)
			return -ENOMEM;
		down(&room);
		err = count % 8 == 7 ? gpucrypt_service_call(stretch, &item->call.task) :
				       gpucrypt_service_submit(stretch, &item->call);
		if (err != -EINPROGRESS)
			check_and_free(&item->call);
		if (err && err != -EINPROGRESS)
			return err;
	}
	return 0;
}

static int set_start(const char *text, const struct kernel_param *unused)
{
	unsigned int count;

	return stretch ? kstrtouint(text, 10, &count) ?: start_calls(count) : -EAGAIN;
}

static int set_run(const char *text, const struct kernel_param *unused)
{
	int err = set_start(text, NULL), i;

	for (i = 0; stretch && i < IN_FLIGHT; i++)
		down(&room);
	for (i = 0; stretch && i < IN_FLIGHT; i++)
		up(&room);
	return err ?: atomic_read(&wrong) ? -EBADMSG : 0;
}

static void finish_withdrawn(struct gpucrypt_call *call)
{
	struct item *item = container_of(call, struct item, call);

	complete(&item->finished);
	wait_for_completion(&item->decided);
	check_and_free(call);
}

static bool too_late;
module_param(too_late, bool, 0644);
MODULE_PARM_DESC(too_late, "Withdraw a call only once it has finished");

static unsigned int withdrawn;
module_param(withdrawn, uint, 0444);
MODULE_PARM_DESC(withdrawn, "Calls whose output was taken back untouched");

/* A withdrawal leaves the whole result, or nothing now or later. */
static int set_withdraw(const char *text, const struct kernel_param *unused)
{
	unsigned int count;
	int err = stretch ? kstrtouint(text, 10, &count) : -EAGAIN;

	while (!err && count--) {
		struct item *item = make_item();

		if (!item)
			return -ENOMEM;
		down(&room);
		init_completion(&item->finished);
		init_completion(&item->decided);
		item->call.done = finish_withdrawn;
		if (gpucrypt_service_submit(stretch, &item->call) != -EINPROGRESS) {
			check_and_free(&item->call);
			continue;
		}
		if (too_late)
			wait_for_completion(&item->finished);
		else
			fsleep(below(1 << below(14)));
		if (gpucrypt_service_withdraw(&item->call)) {
			withdrawn++;
			memset(item->expected, GUARD, sizeof(item->expected));
		}
		if (memcmp(item->output, item->expected, sizeof(item->output)))
			atomic_inc(&wrong);
		complete(&item->decided);
	}
	return err;
}

static int get_forced(char *text, const struct kernel_param *unused)
{
	return sprintf(text, "%d\n", gpucrypt_service_is_forced());
}

module_param_call(withdraw, set_withdraw, NULL, NULL, 0200);
MODULE_PARM_DESC(withdraw, "Make so many calls, and withdraw each at a random moment");
module_param_call(forced, NULL, get_forced, NULL, 0444);
MODULE_PARM_DESC(forced, "What gpucrypt_service_is_forced() says");
module_param_call(start, set_start, NULL, NULL, 0200);
MODULE_PARM_DESC(start, "Make so many calls, and do not wait for the last");
module_param_call(run, set_run, NULL, NULL, 0200);
MODULE_PARM_DESC(run, "Make so many calls, and fail if any so far had a wrong result");

static void expect(long result, long wanted, const char *what)
{
	if (result == wanted)
		return;
	pr_err("%s gave %ld, not %ld\n", what, result, wanted);
	atomic_inc(&wrong);
}

static void try_bad_tasks(struct item *item)
{
	static const struct {
		const char *what;
		unsigned int input_bytes, output_bytes, first_parameter;
		int err;
	} faults[] = {
		{ "no input", 0, 1, 0, -EINVAL },
		{ "no output", 1, 0, 0, -EINVAL },
		{ "a short input list", LONGEST + 1, 1, 0, -EINVAL },
		{ "a short output list", 1, LONGEST + 2, 0, -EINVAL },
		{ "refused parameters", 1, 1, 255, -EINVAL },
		{ "a long task", 1, GPUCRYPT_MAX_TASK_BYTES - 511, 0, -EMSGSIZE },
		{ "lengths that overflow", UINT_MAX, 2, 0, -EMSGSIZE },
	};
	struct gpucrypt_task *task = &item->call.task;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(faults); i++) {
		task->input_bytes = faults[i].input_bytes;
		task->output_bytes = faults[i].output_bytes;
		task->parameters[0] = faults[i].first_parameter;
		expect(gpucrypt_service_submit(stretch, &item->call), faults[i].err, faults[i].what);
		expect(gpucrypt_service_call(stretch, task), faults[i].err, faults[i].what);
	}
	task->input_bytes = 1;
	task->output_bytes = 1;
	item->call.done = NULL;
	expect(gpucrypt_service_submit(stretch, &item->call), -EINVAL, "no callback");
	task->input = NULL;
	expect(gpucrypt_service_call(stretch, task), -EINVAL, "no list");
	expect(!!memchr_inv(item->output, GUARD, sizeof(item->output)), 0, "a refusal's output");
}

static void try_bad_types(void)
{
	static const char *const names[] = { NULL, "", "Upper", "two words",
					     "thirty-two-characters-are-too-lo" };
	struct gpucrypt_service_type type = stretch_type, many[8];
	struct gpucrypt_handle *handles[ARRAY_SIZE(many)];
	unsigned int i;

	type.version = 0;
	expect(PTR_ERR(gpucrypt_service_get(&type)), -EINVAL, "version 0");
	type.version = 1;
	for (i = 0; i < ARRAY_SIZE(names); i++) {
		type.name = names[i];
		expect(PTR_ERR(gpucrypt_service_get(&type)), -EINVAL, "a bad name");
	}
	for (i = 0; i < ARRAY_SIZE(many); i++) {
		many[i] = (struct gpucrypt_service_type){ "many", i + 1, NULL, compute_stretch };
		handles[i] = gpucrypt_service_get(&many[i]);
	}
	expect(PTR_ERR_OR_ZERO(handles[0]), 0, "another service");
	expect(PTR_ERR_OR_ZERO(handles[i - 1]), -EUSERS, "a ninth service");
	while (i--)
		if (!IS_ERR(handles[i]))
			gpucrypt_service_put(handles[i]);
}

static void release(void)
{
	if (!IS_ERR_OR_NULL(stretch))
		gpucrypt_service_put(stretch);
}

static int __init calls_init(void)
{
	struct item *item = make_item();
	int err;

	sema_init(&room, IN_FLIGHT);
	stretch = gpucrypt_service_get(&stretch_type);
	err = item ? PTR_ERR_OR_ZERO(stretch) : -ENOMEM;
	if (!err) {
		try_bad_tasks(item);
		try_bad_types();
		err = atomic_read(&wrong) ? -EBADMSG : 0;
	}
	kfree(item);
	if (err)
		release();
	return err;
}

static void __exit calls_exit(void)
{
	int i;

	release();
	for (i = 0; i < IN_FLIGHT; i++)
		WARN(down_trylock(&room), "a callback is outstanding");
	WARN(atomic_read(&wrong), "a result was wrong");
}

module_init(calls_init);
module_exit(calls_exit);

MODULE_DESCRIPTION("Tests gpucrypt's interface for other modules");
MODULE_LICENSE("Dual MIT/GPL");
