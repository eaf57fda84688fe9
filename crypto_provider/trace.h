/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The tracepoints, which docs/reference.md lists. None records a key, an IV or data. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM gpucrypt

#if !defined(GPUCRYPT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define GPUCRYPT_TRACE_H

#include <linux/kdev_t.h>
#include <linux/tracepoint.h>

#include "common/common.h"

/* Names are copied into arrays, since __assign_str() differs between kernels. */
#define GPUCRYPT_TRACE_NAME 20
#define gpucrypt_trace_name(field, name) strscpy_pad(field, name, GPUCRYPT_TRACE_NAME)
#define gpucrypt_trace_op(field, op) \
	gpucrypt_trace_name(field, (op) < GPUCRYPT_OP_COUNT ? gpucrypt_op_name(op) : "service")

DECLARE_EVENT_CLASS(gpucrypt_job_event,
	TP_PROTO(const struct gpucrypt_job *job),
	TP_ARGS(job),
	TP_STRUCT__entry(
		__field(const void *, job)
		__field(dev_t, volume)
		__field(u32, bytes)
		__array(char, op, GPUCRYPT_TRACE_NAME)
	),
	TP_fast_assign(
		__entry->job = job;
		__entry->volume = job->client->volume;
		__entry->bytes = job->transfer.length;
		gpucrypt_trace_op(__entry->op, job->op);
	),
	TP_printk("job=%p volume=%u:%u op=%s bytes=%u", __entry->job, MAJOR(__entry->volume),
		  MINOR(__entry->volume), __entry->op, __entry->bytes)
);

DEFINE_EVENT(gpucrypt_job_event, gpucrypt_submit,
	TP_PROTO(const struct gpucrypt_job *job), TP_ARGS(job));
DEFINE_EVENT(gpucrypt_job_event, gpucrypt_send,
	TP_PROTO(const struct gpucrypt_job *job), TP_ARGS(job));
DEFINE_EVENT(gpucrypt_job_event, gpucrypt_collect,
	TP_PROTO(const struct gpucrypt_job *job), TP_ARGS(job));
DEFINE_EVENT(gpucrypt_job_event, gpucrypt_redo,
	TP_PROTO(const struct gpucrypt_job *job), TP_ARGS(job));
DEFINE_EVENT(gpucrypt_job_event, gpucrypt_complete,
	TP_PROTO(const struct gpucrypt_job *job), TP_ARGS(job));

TRACE_EVENT(gpucrypt_verdict,
	TP_PROTO(const struct gpucrypt_client *client, unsigned int op, unsigned int bytes,
		 enum gpucrypt_stat verdict),
	TP_ARGS(client, op, bytes, verdict),
	TP_STRUCT__entry(
		__field(dev_t, volume)
		__field(u32, bytes)
		__array(char, op, GPUCRYPT_TRACE_NAME)
		__array(char, verdict, GPUCRYPT_TRACE_NAME)
	),
	TP_fast_assign(
		__entry->volume = client->volume;
		__entry->bytes = bytes;
		gpucrypt_trace_op(__entry->op, op);
		gpucrypt_trace_name(__entry->verdict, gpucrypt_stat_name(verdict));
	),
	TP_printk("volume=%u:%u op=%s bytes=%u verdict=%s", MAJOR(__entry->volume),
		  MINOR(__entry->volume), __entry->op, __entry->bytes, __entry->verdict)
);

TRACE_EVENT(gpucrypt_trial,
	TP_PROTO(const struct gpucrypt_client *client, unsigned int op, unsigned int bytes,
		 bool gpu_won),
	TP_ARGS(client, op, bytes, gpu_won),
	TP_STRUCT__entry(
		__field(dev_t, volume)
		__field(u32, bytes)
		__array(char, op, GPUCRYPT_TRACE_NAME)
		__field(bool, gpu_won)
	),
	TP_fast_assign(
		__entry->bytes = bytes;
		gpucrypt_trace_op(__entry->op, op);
		__entry->gpu_won = gpu_won;
		__entry->volume = client->volume;
	),
	TP_printk("op=%s bytes=%u gpu_won=%d volume=%u:%u", __entry->op, __entry->bytes,
		  __entry->gpu_won, MAJOR(__entry->volume), MINOR(__entry->volume))
);

TRACE_EVENT(gpucrypt_end,
	TP_PROTO(u64 worker, enum gpucrypt_end reason),
	TP_ARGS(worker, reason),
	TP_STRUCT__entry(
		__field(u64, worker)
		__array(char, reason, GPUCRYPT_TRACE_NAME)
	),
	TP_fast_assign(
		__entry->worker = worker;
		gpucrypt_trace_name(__entry->reason, gpucrypt_end_name(reason));
	),
	TP_printk("worker=%llu reason=%s", __entry->worker, __entry->reason)
);

#endif /* GPUCRYPT_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
