// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Turns sums into a task of the parity service, and for its CPU function back again. */
#include "tasks.h"

struct cursor {
	struct scatterlist *entry;
	unsigned int start;	/* of that entry in its list */
};

/* Moves forward to @offset, and cuts @bytes down to what is contiguous there. */
static void *seek(struct cursor *cursor, unsigned int offset, unsigned int *bytes)
{
	while (offset - cursor->start >= cursor->entry->length) {
		cursor->start += cursor->entry->length;
		cursor->entry = sg_next(cursor->entry);
	}
	*bytes = min(*bytes, cursor->start + cursor->entry->length - offset);
	return sg_virt(cursor->entry) + (offset - cursor->start);
}

/*
 * The lists are our own, or those of a check, whose pages may divide a block at any
 * sector. The coefficients and a report each lie within one sector.
 */
static void compute(const struct gpucrypt_task *task)
{
	const struct gpucrypt_parity *whole = (const struct gpucrypt_parity *)task->parameters;
	unsigned int length = whole->block_bytes, done, bytes, ignored = 0, i;
	void *blocks[GPUCRYPT_TASK_BLOCKS];
	struct gpucrypt_sums part = { .shape = *whole, .blocks = blocks };

	for (done = 0; done < length; done += bytes) {
		struct cursor input = { task->input }, output = { task->output };

		bytes = length - done;
		for (i = 0; i < whole->blocks; i++)
			blocks[i] = seek(&input, i * length + done, &bytes);
		part.coefficients = seek(&input, i * length, &ignored);
		if (whole->check)
			part.outputs[0] = seek(&output, done / GPUCRYPT_PARITY_SECTOR, &ignored);
		else
			for (i = 0; i < whole->sums; i++)
				part.outputs[i] = seek(&output, i * length + done, &bytes);
		part.shape.block_bytes = bytes;
		gpucrypt_sums_compute(&part);
	}
}

const struct gpucrypt_service_type gpucrypt_parity_type = {
	.name = GPUCRYPT_PARITY_NAME,
	.version = GPUCRYPT_PARITY_VERSION,
	.compute = compute,
};

bool gpucrypt_task_fits(const struct gpucrypt_parity *shape)
{
	return shape->blocks && shape->blocks <= GPUCRYPT_TASK_BLOCKS &&
	       shape->block_bytes <= GPUCRYPT_TASK_BLOCK &&
	       IS_ALIGNED(shape->block_bytes, GPUCRYPT_PARITY_SECTOR);
}

/* The lists keep their full length, since clearing them for each task would slow md. */
void gpucrypt_task_space_init(struct gpucrypt_task_space *space)
{
	sg_init_table(space->input, ARRAY_SIZE(space->input));
	sg_init_table(space->output, ARRAY_SIZE(space->output));
}

/* The sums fit, their coefficients are padded, and all of it is in the kernel's linear map. */
void gpucrypt_task_describe(struct gpucrypt_task *task, struct gpucrypt_task_space *space,
			    const struct gpucrypt_sums *sums)
{
	const struct gpucrypt_parity shape = sums->shape;
	unsigned int i;

	task->input = space->input;
	task->output = space->output;
	task->input_bytes = gpucrypt_parity_input_bytes(shape);
	task->output_bytes = gpucrypt_parity_output_bytes(shape);
	memcpy(task->parameters, &shape, sizeof(shape));

	for (i = 0; i < shape.blocks; i++)
		sg_set_buf(&space->input[i], sums->blocks[i], shape.block_bytes);
	sg_set_buf(&space->input[i], sums->coefficients, gpucrypt_parity_coefficient_bytes(i));
	if (shape.check)
		sg_set_buf(space->output, sums->outputs[0], task->output_bytes);
	else
		for (i = 0; i < shape.sums; i++)
			sg_set_buf(&space->output[i], sums->outputs[i], shape.block_bytes);
}
