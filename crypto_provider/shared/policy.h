/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How offload=auto chooses a path for one direction of one volume, as functions of their
 * arguments alone. The module and `gpucrypt bench` both compile this file.
 *
 * All requests take one path, the favourite, and their throughput is measured in windows of a
 * few milliseconds. Now and then the other path gets a trial, which is a race against the
 * favourite's rate. The first to lead by an allowance wins, and CPU time decides a tie.
 */
#ifndef GPUCRYPT_POLICY_H
#define GPUCRYPT_POLICY_H

#include "portable.h"
#include "../uapi/gpucrypt.h"

#define GPUCRYPT_WINDOW_NS		4000000U
#define GPUCRYPT_LONGEST_WINDOW_NS	64000000U
/* A window ends at a multiple of this, so that it holds whole block requests. */
#define GPUCRYPT_WINDOW_UNIT		(1U << 20)
/* The favourite's rate is a moving average over so many windows. */
#define GPUCRYPT_RATE_WINDOWS		8U
/* A verdict needs so many windows of each path, and a tie so many of the trial. */
#define GPUCRYPT_LEAST_WINDOWS		2U
#define GPUCRYPT_TIE_WINDOWS		24U
/* The rest between trials, over the last one's loss and over its length. */
#define GPUCRYPT_REST_PER_LOSS		32U
#define GPUCRYPT_REST_PER_LENGTH	8U
/* That doubles with each level of confidence, until it is this long. */
#define GPUCRYPT_MOST_CONFIDENCE	6U
#define GPUCRYPT_USUAL_LONGEST_REST_NS	4000000000ULL
#define GPUCRYPT_WARM_UP_INTERVAL_NS	30000000000ULL

/* CPU time for some bytes: of the cipher, and of the copies and sums that would replace it. */
struct gpucrypt_costs {
	__u32 cipher_ns;
	__u32 copies_ns;
};

/*
 * The copies are timed in the cache, where they take half as long as in use.
 * Deferring a request costs about as much as copying one more sector.
 */
static inline __u64 gpucrypt_offload_ns(struct gpucrypt_costs costs, __u32 length)
{
	return gpucrypt_divide(2ULL * costs.copies_ns * (length + GPUCRYPT_SECTOR), length);
}

/* Requests that fail this get no trial. */
static inline bool gpucrypt_can_gain(struct gpucrypt_costs costs, __u32 length)
{
	return costs.cipher_ns > gpucrypt_offload_ns(costs, length);
}

/* The traffic since the last report. */
struct gpucrypt_traffic {
	__u32 bytes;
	__u64 cipher_ns;	/* what it would cost the CPU on each path */
	__u64 offload_ns;
	__u64 waited_ns;	/* for a worker's results */
};

struct gpucrypt_window {
	__u64 ns;
	__u64 bytes;
	__u64 cipher_ns;
	__u64 began_ns;
	bool paused;
};

/* All zeros is the start. A rate is bytes in 2^20 ns. */
struct gpucrypt_policy {
	bool favours_worker;
	bool trying;
	bool wants_warm_up;	/* the caller passes that on, and clears it */
	__u32 confidence;	/* grows with each trial that leaves the favourite in place */
	__u32 verdicts;

	__u64 reported_ns;
	struct gpucrypt_window window;
	bool settled;		/* the present path has had a window */
	bool was_paused;	/* in the last window */
	bool heavy;		/* its cipher would have taken a tenth of a CPU */
	__u32 windows;		/* that have counted since a trial began or ended */
	__u32 window_ns;	/* the length of the favourite's last */
	__u32 rate;		/* the favourite's */
	__u32 judged_rate;	/* at the last verdict */
	__s64 saved_ns;		/* CPU time, since the worker's path was last taken up */

	/* The present trial: its windows that count, and the time lost in all of them. */
	__u64 trial_ns;
	__u64 trial_bytes;
	__s64 loss_ns;

	__u64 rest_ns;
	__u64 rested_ns;
	__u64 warm_at_ns;	/* when the last warm-up ends */
	bool retries_warm;
};

static inline bool gpucrypt_policy_offloads(const struct gpucrypt_policy *p)
{
	return p->favours_worker != p->trying;
}

/* Whether requests are offloaded because that has proved better twice. */
static inline bool gpucrypt_policy_gains(const struct gpucrypt_policy *p)
{
	return p->favours_worker && !p->trying && p->confidence;
}

/* How many bytes a CPU should gather for a report: a power of two, for 64 reports in a window. */
static inline __u32 gpucrypt_policy_report_bytes(const struct gpucrypt_policy *p)
{
	return 1U << (gpucrypt_bit_width(p->rate / 16 | 8192) - 1);
}

static inline __u32 gpucrypt_rate(__u64 bytes, __u64 ns)
{
	return (__u32)gpucrypt_divide(bytes << 10, (__u32)(ns >> 10) + 1) + 1;
}

static inline __s64 gpucrypt_policy_allowance_ns(const struct gpucrypt_policy *p)
{
	return GPUCRYPT_WINDOW_NS / 2 + p->window_ns / 8;
}

/* The time that the favourite would have saved on so many bytes. */
static inline __s64 gpucrypt_policy_lag_ns(const struct gpucrypt_policy *p, __u64 bytes, __u64 ns)
{
	return (__s64)ns - (__s64)(gpucrypt_divide(bytes << 10, p->rate) << 10);
}

static inline void gpucrypt_policy_begin_window(struct gpucrypt_policy *p)
{
	p->was_paused = p->window.paused;
	memset(&p->window, 0, sizeof(p->window));
	p->window.began_ns = p->reported_ns;
}

static inline void gpucrypt_policy_end_trial(struct gpucrypt_policy *p, bool won)
{
	const bool tried_worker = !p->favours_worker;
	const __s64 allowance = gpucrypt_policy_allowance_ns(p);
	/* A path that has just been beaten would lose more than that again. */
	const __s64 loss_ns = won ? -2 * p->loss_ns : p->loss_ns;

	/* One stall can end a trial of the worker, so its defeat proves less than the CPU's. */
	p->confidence = won ? 0 : gpucrypt_min(p->confidence + (tried_worker ? 1 : 2),
					       GPUCRYPT_MOST_CONFIDENCE);
	p->rest_ns = (loss_ns > allowance ? loss_ns : allowance) * GPUCRYPT_REST_PER_LOSS;
	if (p->rest_ns < p->trial_ns * GPUCRYPT_REST_PER_LENGTH)
		p->rest_ns = p->trial_ns * GPUCRYPT_REST_PER_LENGTH;
	/* Perhaps the GPU was only cold. Then a trial is too short to warm it. */
	if (tried_worker && !won && p->heavy &&
	    (!p->warm_at_ns || p->reported_ns > p->warm_at_ns + GPUCRYPT_WARM_UP_INTERVAL_NS)) {
		p->wants_warm_up = true;
		p->retries_warm = true;
		p->warm_at_ns = p->reported_ns + GPUCRYPT_WARM_UP_NS;
	}
	if (won) {
		p->favours_worker = tried_worker;
		p->rate = gpucrypt_rate(p->trial_bytes, p->trial_ns);
		p->retries_warm = false;
	}
	p->trying = false;
	p->verdicts++;
	p->settled = won;
	p->windows = GPUCRYPT_LEAST_WINDOWS;
	p->judged_rate = p->rate;
	p->rested_ns = 0;
}

static inline void gpucrypt_policy_judge(struct gpucrypt_policy *p)
{
	const __s64 lead = -gpucrypt_policy_lag_ns(p, p->trial_bytes, p->trial_ns);
	const __s64 allowance = gpucrypt_policy_allowance_ns(p);

	if (lead < -allowance)
		gpucrypt_policy_end_trial(p, false);
	else if (p->windows >= GPUCRYPT_LEAST_WINDOWS && lead > 2 * allowance)
		gpucrypt_policy_end_trial(p, true);
	else if (p->windows >= GPUCRYPT_TIE_WINDOWS)
		gpucrypt_policy_end_trial(p, lead > allowance ||
					  p->favours_worker != (p->saved_ns > 0));
}

/* A change of load, or the end of a warm-up, brings the next trial forward. */
static inline bool gpucrypt_policy_is_due(const struct gpucrypt_policy *p)
{
	const bool changed = p->rate < p->judged_rate - p->judged_rate / 4 ||
			     p->rate > p->judged_rate + p->judged_rate / 3;

	if (p->retries_warm && p->reported_ns >= p->warm_at_ns)
		return true;
	return p->windows >= GPUCRYPT_LEAST_WINDOWS && p->rested_ns >= p->rest_ns &&
	       (changed || p->rested_ns >= p->rest_ns << p->confidence ||
		p->rested_ns >= GPUCRYPT_USUAL_LONGEST_REST_NS);
}

static inline void gpucrypt_policy_begin_trial(struct gpucrypt_policy *p)
{
	p->trying = true;
	p->settled = false;
	p->retries_warm = p->retries_warm && p->reported_ns < p->warm_at_ns;
	p->windows = 0;
	p->trial_ns = 0;
	p->trial_bytes = 0;
	p->loss_ns = 0;
	if (!p->favours_worker)
		p->saved_ns = 0;
}

static inline void gpucrypt_policy_close_window(struct gpucrypt_policy *p)
{
	const struct gpucrypt_window *window = &p->window;
	/* Queues fill or drain after a change of path, and after a pause in steady traffic. */
	const bool counts = p->settled && (!window->paused || p->was_paused);
	const __u32 rate = gpucrypt_rate(window->bytes, window->ns);
	__u32 weight;

	p->settled = true;
	p->windows += counts;
	if (p->trying) {
		p->loss_ns += gpucrypt_policy_lag_ns(p, window->bytes, window->ns);
		p->trial_ns += counts ? window->ns : 0;
		p->trial_bytes += counts ? window->bytes : 0;
		gpucrypt_policy_judge(p);
	} else if (counts) {
		/* What was measured of another load says nothing of this one. */
		if (rate / 3 > p->rate || rate < p->rate / 3)
			p->windows = 1;
		weight = gpucrypt_min(p->windows, GPUCRYPT_RATE_WINDOWS);
		p->rate += rate / weight - p->rate / weight;
		p->window_ns = window->ns < GPUCRYPT_LONGEST_WINDOW_NS ? (__u32)window->ns :
									 GPUCRYPT_LONGEST_WINDOW_NS;
		p->heavy = window->cipher_ns * 10 >= p->reported_ns - window->began_ns;
		p->saved_ns -= p->favours_worker ? p->saved_ns / GPUCRYPT_RATE_WINDOWS : 0;
		/* The clock's low bits keep the layers of a stacked volume from having trials in step. */
		p->rested_ns += window->ns / 4 * (3 + (p->reported_ns >> 6 & 3) % 3);
		if (gpucrypt_policy_is_due(p))
			gpucrypt_policy_begin_trial(p);
	}
	gpucrypt_policy_begin_window(p);
}

static inline void gpucrypt_policy_report(struct gpucrypt_policy *p,
					  const struct gpucrypt_traffic *traffic, __u64 now_ns)
{
	const bool offloading = gpucrypt_policy_offloads(p);
	const __u64 work_ns = traffic->waited_ns + (offloading ? traffic->offload_ns :
								 traffic->cipher_ns);
	const __u64 gap_ns = now_ns - p->reported_ns;
	struct gpucrypt_window *window = &p->window;
	const __u64 units = window->bytes / GPUCRYPT_WINDOW_UNIT;
	/* Of a pause, only the work itself counts. Time spent waiting for the worker is no pause. */
	const bool pause = gap_ns > work_ns + GPUCRYPT_WINDOW_NS;
	__s64 lag_ns;

	p->reported_ns = now_ns;
	window->ns += pause ? work_ns : gap_ns;
	window->paused |= pause;
	window->bytes += traffic->bytes;
	window->cipher_ns += traffic->cipher_ns;
	if (offloading)
		p->saved_ns += (__s64)traffic->cipher_ns - (__s64)work_ns;

	/* A queue that fills only flatters the worker, so its lag counts at once. */
	lag_ns = p->trying && offloading ? gpucrypt_policy_lag_ns(p, window->bytes, window->ns) : 0;
	if (p->trying && offloading && p->loss_ns + lag_ns > 2 * gpucrypt_policy_allowance_ns(p)) {
		p->loss_ns += lag_ns;
		gpucrypt_policy_end_trial(p, false);
		gpucrypt_policy_begin_window(p);
	} else if (window->ns >= (window->bytes / GPUCRYPT_WINDOW_UNIT != units ?
				  GPUCRYPT_WINDOW_NS : GPUCRYPT_LONGEST_WINDOW_NS)) {
		gpucrypt_policy_close_window(p);
	}
}

#endif /* GPUCRYPT_POLICY_H */
