// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Runs md's operations. They start in order, none before an earlier one with
 * DMA_PREP_FENCE has finished, and they complete in order. The exception is an
 * urgent one, which waits for its own chain alone: see is_urgent().
 *
 * When md waits for one, it spins with preemption off, and panics after five
 * seconds. Neither a worker nor a work item is sure to run meanwhile. So
 * wherever md could spin, we take the operations back and do them on the CPU.
 */
#include <linux/sched.h>
#include <linux/slab.h>

#include "channel.h"
#include "tasks.h"

#define DEPTH 128U

/*
 * A call of the parity service. It is apart from its operation, since one that
 * has been withdrawn stays with gpucrypt until the worker answers or times out.
 */
struct gpucrypt_loan {
	struct list_head link;
	struct gpucrypt_channel *channel;
	struct gpucrypt_operation *operation;	/* NULL once it is withdrawn */
	struct gpucrypt_call call;
	struct gpucrypt_task_space space;
};

static struct gpucrypt_operation *oldest(struct list_head *list)
{
	return list_first_entry_or_null(list, struct gpucrypt_operation, link);
}

/* Its output has been written. */
static void finish(struct gpucrypt_channel *channel, struct gpucrypt_operation *operation)
{
	unsigned int sectors, failed = 0, i;

	lockdep_assert_held(&channel->lock);
	operation->loan = NULL;
	if (channel->fence == operation)
		WRITE_ONCE(channel->fence, NULL);
	if (!operation->verdict)
		return;
	sectors = DIV_ROUND_UP(operation->sums.shape.block_bytes, GPUCRYPT_PARITY_SECTOR);
	for (i = 0; i < sectors; i++)
		failed |= operation->report[i];
	*operation->verdict = (failed & BIT(0) ? operation->verdict_flags[0] : 0) |
			      (failed & BIT(1) ? operation->verdict_flags[1] : 0);
}

/*
 * async_tx's other user, dm-integrity, encrypts its journal with XORs of two blocks.
 * Of md's operations only some writes to a RAID 5 with three disks look the same.
 */
static bool may_be_integritys(const struct gpucrypt_operation *operation)
{
	const struct gpucrypt_parity *shape = &operation->sums.shape;

	return operation->action == GPUCRYPT_ACTION_SUMS && operation->tx.callback &&
	       !operation->fenced && shape->blocks == 2 && shape->sums == 1 && !shape->check;
}

/* For sums that gpucrypt has not seen, and so cannot count. */
static void keep_on_cpu(struct gpucrypt_channel *channel, struct gpucrypt_operation *operation)
{
	lockdep_assert_held(&channel->lock);
	WRITE_ONCE(channel->kept, channel->kept + 1);
	gpucrypt_sums_compute(&operation->sums);
}

/* Returns false if the sums are done already. */
static bool lend(struct gpucrypt_channel *channel, struct gpucrypt_operation *operation)
{
	struct gpucrypt_loan *loan = list_first_entry_or_null(&channel->loans, typeof(*loan), link);
	int err = -EBUSY;

	/* A journal's key stream must not reach a GPU, whatever its volume's setting. */
	if (loan && gpucrypt_task_fits(&operation->sums.shape) && !may_be_integritys(operation)) {
		gpucrypt_task_describe(&loan->call.task, &loan->space, &operation->sums);
		err = gpucrypt_service_submit(channel->parity, &loan->call);
	}
	if (err == -EINPROGRESS) {
		list_del(&loan->link);
		loan->operation = operation;
		operation->loan = loan;
		if (operation->fenced)
			WRITE_ONCE(channel->fence, operation);
		return true;
	}
	if (err)
		keep_on_cpu(channel, operation);
	return false;
}

/* With @lending false, it uses no worker. */
static void start(struct gpucrypt_channel *channel, struct gpucrypt_operation *operation,
		  bool lending)
{
	const struct gpucrypt_sums *sums = &operation->sums;

	list_move_tail(&operation->link, &channel->started);
	switch (operation->action) {
	case GPUCRYPT_ACTION_NONE:
		break;
	case GPUCRYPT_ACTION_COPY:
		memcpy(sums->outputs[0], sums->blocks[0], sums->shape.block_bytes);
		break;
	case GPUCRYPT_ACTION_SUMS:
		if (!lending)
			keep_on_cpu(channel, operation);
		else if (lend(channel, operation))
			return;
		break;
	}
	finish(channel, operation);
}

/* Finishes the oldest operation here and now. Returns false if there is none. */
static bool finish_oldest(struct gpucrypt_channel *channel)
{
	struct gpucrypt_operation *operation = oldest(&channel->started);

	if (!operation) {
		operation = oldest(&channel->waiting);
		if (operation)
			start(channel, operation, false);
	} else if (operation->loan) {
		if (gpucrypt_service_withdraw(&operation->loan->call))
			gpucrypt_sums_compute(&operation->sums);
		operation->loan->operation = NULL;
		finish(channel, operation);
	}
	return operation;
}

/* It drops the lock for the callback. */
static void retire(struct gpucrypt_channel *channel, struct gpucrypt_operation *operation)
{
	dma_async_tx_callback callback = operation->tx.callback;
	void *argument = operation->tx.callback_param;

	dma_descriptor_unmap(&operation->tx);
	list_move(&operation->link, &channel->idle);
	if (callback) {
		spin_unlock(&channel->lock);
		callback(argument);
		spin_lock(&channel->lock);
	}
}

/* Completes the finished operations that are oldest. */
static void complete_finished(struct gpucrypt_channel *channel)
{
	struct gpucrypt_operation *operation;

	while ((operation = oldest(&channel->started)) && !operation->loan) {
		channel->chan.completed_cookie = operation->tx.cookie;
		retire(channel, operation);
	}
}

/* Every change ends with this, so that nothing is left waiting with no fence. */
static void advance(struct gpucrypt_channel *channel)
{
	while (!channel->fence && !list_empty(&channel->waiting))
		start(channel, oldest(&channel->waiting), true);
	complete_finished(channel);
}

static void loan_returned(struct gpucrypt_call *call)
{
	struct gpucrypt_loan *loan = container_of(call, struct gpucrypt_loan, call);
	struct gpucrypt_channel *channel = loan->channel;

	spin_lock(&channel->lock);
	if (loan->operation)
		finish(channel, loan->operation);
	list_add(&loan->link, &channel->loans);
	advance(channel);
	spin_unlock(&channel->lock);
}

static bool is_acknowledged(const struct gpucrypt_operation *operation)
{
	return READ_ONCE(operation->tx.flags) & DMA_CTRL_ACK;
}

/*
 * A task holds the last operation of its chain until it acknowledges it, or adds another.
 * This finds the newest, since the task may also hold chains that it has dropped.
 */
static struct gpucrypt_operation *held_by_caller(struct gpucrypt_channel *channel)
{
	struct gpucrypt_operation *operation, *next;

	lockdep_assert_held(&channel->lock);
	list_for_each_entry_safe_reverse(operation, next, &channel->held, held_link) {
		if (is_acknowledged(operation))
			list_del_init(&operation->held_link);
		else if (operation->holder == current)
			return operation;
	}
	return NULL;
}

/* Completes every operation up to @cookie, on the CPU where a worker has not answered. */
static void complete_through(struct gpucrypt_channel *channel, dma_cookie_t cookie)
{
	struct dma_chan *chan = &channel->chan;

	while (dma_async_is_complete(cookie, chan->completed_cookie, chan->cookie) != DMA_COMPLETE &&
	       finish_oldest(channel))
		complete_finished(channel);
}

/*
 * A small write to a RAID 5 begins with a "prexor", which subtracts the old data from the parity in
 * place. The last step of a RAID 6's recovery looks the same, but its parent has no callback.
 */
static bool is_prexor(const struct gpucrypt_sums *sums, const struct gpucrypt_operation *parent)
{
	return sums->shape.sums == 1 && sums->outputs[0] == sums->blocks[0] &&
	       (!parent || parent->tx.callback);
}

/*
 * Only a prexor and the last step of a recovery have both a fence and a callback. md may go on with
 * a write as if that callback had run. For a prexor, a write-back journal relies on it. For a
 * recovery skip_copy does, and a late callback marks stale data as up to date. We cannot see an
 * array's settings, so a recovery is deferred only on request.
 */
static bool is_urgent(const struct gpucrypt_operation *operation,
		      const struct gpucrypt_operation *parent)
{
	return operation->action == GPUCRYPT_ACTION_SUMS && operation->fenced &&
	       operation->tx.callback &&
	       (is_prexor(&operation->sums, parent) || !gpucrypt_service_is_forced());
}

/* It shares a completed cookie, so waiting for it takes nothing else back from the worker. */
static void complete_out_of_turn(struct gpucrypt_channel *channel,
				 struct gpucrypt_operation *operation,
				 const struct gpucrypt_operation *parent)
{
	if (parent)
		complete_through(channel, parent->tx.cookie);
	keep_on_cpu(channel, operation);
	operation->tx.cookie = channel->chan.completed_cookie;
	retire(channel, operation);
}

static void enqueue(struct gpucrypt_channel *channel, struct gpucrypt_operation *operation)
{
	struct dma_chan *chan = &channel->chan;

	chan->cookie = chan->cookie == INT_MAX ? DMA_MIN_COOKIE : chan->cookie + 1;
	operation->tx.cookie = chan->cookie;
	list_add_tail(&operation->link, &channel->waiting);
}

/* md issues its work only when it has no more, so an operation starts here instead. */
static dma_cookie_t submit(struct dma_async_tx_descriptor *tx)
{
	struct gpucrypt_operation *operation = container_of(tx, struct gpucrypt_operation, tx);
	struct gpucrypt_channel *channel = gpucrypt_channel_of(tx->chan);
	struct gpucrypt_operation *parent;
	dma_cookie_t cookie;

	spin_lock(&channel->lock);
	parent = held_by_caller(channel);
	operation->holder = current;
	list_add_tail(&operation->held_link, &channel->held);
	if (is_urgent(operation, parent))
		complete_out_of_turn(channel, operation, parent);
	else
		enqueue(channel, operation);
	cookie = tx->cookie;
	advance(channel);
	spin_unlock(&channel->lock);
	return cookie;
}

/* Only a caller that spins asks, so the answer is always that the operation is complete. */
enum dma_status gpucrypt_channel_status(struct dma_chan *chan, dma_cookie_t cookie,
					struct dma_tx_state *state)
{
	struct gpucrypt_channel *channel = gpucrypt_channel_of(chan);

	spin_lock(&channel->lock);
	complete_through(channel, cookie);
	dma_set_tx_state(state, chan->completed_cookie, chan->cookie, 0);
	advance(channel);
	spin_unlock(&channel->lock);
	return DMA_COMPLETE;
}

/* Whether the caller's next operation has a parent, and would have to wait behind a fence. */
bool gpucrypt_channel_chain_waits(struct gpucrypt_channel *channel)
{
	bool waits;

	if (!READ_ONCE(channel->fence))
		return false;
	spin_lock(&channel->lock);
	waits = held_by_caller(channel);
	spin_unlock(&channel->lock);
	return waits;
}

/* Acknowledges what the caller has dropped. It must be in the middle of no chain here. */
void gpucrypt_channel_end_chains(struct gpucrypt_channel *channel)
{
	struct gpucrypt_operation *operation;

	if (list_empty(&channel->held))
		return;
	spin_lock(&channel->lock);
	while ((operation = held_by_caller(channel)))
		async_tx_ack(&operation->tx);
	spin_unlock(&channel->lock);
}

static struct gpucrypt_operation *find_reusable(struct gpucrypt_channel *channel)
{
	struct gpucrypt_operation *operation;

	list_for_each_entry(operation, &channel->idle, link)
		if (is_acknowledged(operation))
			return operation;
	return NULL;
}

/* md spins until it gets an operation, so a full channel makes room on the CPU. */
struct gpucrypt_operation *gpucrypt_channel_take(struct gpucrypt_channel *channel,
						 enum gpucrypt_action action, unsigned long flags)
{
	struct gpucrypt_operation *operation;

	spin_lock(&channel->lock);
	while (!(operation = find_reusable(channel)) && finish_oldest(channel))
		complete_finished(channel);
	if (operation) {
		list_del_init(&operation->link);
		list_del_init(&operation->held_link);
	}
	advance(channel);
	spin_unlock(&channel->lock);
	if (!operation)
		return NULL;

	operation->tx.flags = flags;
	operation->tx.cookie = -EBUSY;
	operation->tx.callback = NULL;
	operation->action = action;
	operation->verdict = NULL;
	operation->fenced = flags & DMA_PREP_FENCE;
	return operation;
}

static int add_operation(struct gpucrypt_channel *channel)
{
	struct gpucrypt_operation *operation = kzalloc(sizeof(*operation), GFP_KERNEL);

	if (!operation)
		return -ENOMEM;
	dma_async_tx_descriptor_init(&operation->tx, &channel->chan);
	operation->tx.tx_submit = submit;
	operation->tx.flags = DMA_CTRL_ACK;
	INIT_LIST_HEAD(&operation->held_link);
	operation->sums.blocks = operation->blocks;
	operation->sums.coefficients = operation->coefficients;
	list_add(&operation->link, &channel->idle);
	return 0;
}

static int add_loan(struct gpucrypt_channel *channel)
{
	struct gpucrypt_loan *loan = kzalloc(sizeof(*loan), GFP_KERNEL);

	if (!loan)
		return -ENOMEM;
	loan->channel = channel;
	loan->call.done = loan_returned;
	gpucrypt_task_space_init(&loan->space);
	list_add(&loan->link, &channel->loans);
	return 0;
}

/* Each of the @cpus that share it can hold two operations that md has yet to acknowledge. */
int gpucrypt_channel_init(struct gpucrypt_channel *channel, struct gpucrypt_handle *parity,
			  unsigned int cpus)
{
	unsigned int i;
	int err = 0;

	channel->parity = parity;
	channel->chan.cookie = DMA_MIN_COOKIE;
	channel->chan.completed_cookie = DMA_MIN_COOKIE;
	spin_lock_init(&channel->lock);
	INIT_LIST_HEAD(&channel->idle);
	INIT_LIST_HEAD(&channel->waiting);
	INIT_LIST_HEAD(&channel->started);
	INIT_LIST_HEAD(&channel->held);
	INIT_LIST_HEAD(&channel->loans);
	for (i = 0; i < DEPTH + 2 * cpus && !err; i++)
		err = add_operation(channel) ?: add_loan(channel);
	return err;
}

/* After gpucrypt_service_put(), when every loan is back. Also after a failed init. */
void gpucrypt_channel_free(struct gpucrypt_channel *channel)
{
	struct gpucrypt_operation *operation, *next_operation;
	struct gpucrypt_loan *loan, *next_loan;

	list_for_each_entry_safe(operation, next_operation, &channel->idle, link)
		kfree(operation);
	list_for_each_entry_safe(loan, next_loan, &channel->loans, link)
		kfree(loan);
}
