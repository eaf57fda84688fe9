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

DECLARE_EVENT_CLASS(gpucrypt_data_event,
	TP_PROTO(dev_t volume, unsigned int op, unsigned int bytes),
	TP_ARGS(volume, op, bytes),
	TP_STRUCT__entry(
		__field(dev_t, volume)
		__field(u32, bytes)
		__array(char, op, GPUCRYPT_TRACE_NAME)
	),
	TP_fast_assign(
		__entry->volume = volume;
		__entry->bytes = bytes;
		gpucrypt_trace_op(__entry->op, op);
	),
	TP_printk("volume=%u:%u op=%s bytes=%u", MAJOR(__entry->volume), MINOR(__entry->volume),
		  __entry->op, __entry->bytes)
);

DEFINE_EVENT(gpucrypt_data_event, gpucrypt_send,
	TP_PROTO(dev_t volume, unsigned int op, unsigned int bytes), TP_ARGS(volume, op, bytes));
DEFINE_EVENT(gpucrypt_data_event, gpucrypt_collect,
	TP_PROTO(dev_t volume, unsigned int op, unsigned int bytes), TP_ARGS(volume, op, bytes));
DEFINE_EVENT(gpucrypt_data_event, gpucrypt_redo,
	TP_PROTO(dev_t volume, unsigned int op, unsigned int bytes), TP_ARGS(volume, op, bytes));

TRACE_EVENT(gpucrypt_verdict,
	TP_PROTO(dev_t volume, unsigned int op, unsigned int bytes, enum gpucrypt_stat verdict),
	TP_ARGS(volume, op, bytes, verdict),
	TP_STRUCT__entry(
		__field(dev_t, volume)
		__field(u32, bytes)
		__array(char, op, GPUCRYPT_TRACE_NAME)
		__array(char, verdict, GPUCRYPT_TRACE_NAME)
	),
	TP_fast_assign(
		__entry->volume = volume;
		__entry->bytes = bytes;
		gpucrypt_trace_op(__entry->op, op);
		gpucrypt_trace_name(__entry->verdict, gpucrypt_stat_name(verdict));
	),
	TP_printk("volume=%u:%u op=%s bytes=%u verdict=%s", MAJOR(__entry->volume),
		  MINOR(__entry->volume), __entry->op, __entry->bytes, __entry->verdict)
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
