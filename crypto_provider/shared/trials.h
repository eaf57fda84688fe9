/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How offload=auto judges heavy traffic, as functions of their arguments alone.
 *
 * A ring's account (policy.h) cannot see what happens around a request. dm-crypt,
 * for one, sends every asynchronous write through a single thread. So where one
 * kind of request takes 4% of a CPU or more, all of them take the same path, the
 * favourite, and their throughput is measured in windows of a few milliseconds.
 * Now and then the other path gets a trial, and the faster becomes the favourite.
 * A trial is cut short once it is behind, and the next waits for many times its loss.
 *
 * The CPU's throughput can halve for tens of milliseconds, with the scheduler's
 * choices. So the worker must beat its usual rate as well as its present one,
 * and the waits grow only as one verdict is repeated.
 *
 * Only one kind is on trial at a time. The layers of a stacked volume share one throughput, so trials
 * at the same time would get one verdict, though only some of the layers gain.
 */
#ifndef GPUCRYPT_TRIALS_H
#define GPUCRYPT_TRIALS_H

#include "portable.h"

#define GPUCRYPT_WINDOW_NS		4000000U
/* Slow traffic gets longer windows, up to a limit, so that each has enough reports. */
#define GPUCRYPT_WINDOW_REPORTS		16U
#define GPUCRYPT_LONGEST_WINDOW_NS	(16 * GPUCRYPT_WINDOW_NS)
#define GPUCRYPT_LEAST_REPORT_BYTES	16384U
/* The favourite is measured for so many windows before a trial, and a trial for as many. */
#define GPUCRYPT_TRIAL_WINDOWS		3U
/* Time between trials over the last one's loss. It doubles with each level of confidence. */
#define GPUCRYPT_REST_PER_LOSS		32U
#define GPUCRYPT_MOST_CONFIDENCE	4U
/* The CPU's usual rate is a moving average over so many windows. */
#define GPUCRYPT_CPU_WINDOWS		64U
#define GPUCRYPT_USUAL_LONGEST_REST_NS	4000000000ULL

enum gpucrypt_path {
	GPUCRYPT_PATH_BY_ACCOUNT,
	GPUCRYPT_PATH_CPU,
	GPUCRYPT_PATH_WORKER,
};

/* CPU time for 64 KiB; zero if it is not known. */
struct gpucrypt_cpu_costs {
	__u32 cipher_ns;
	__u32 copies_ns;
};

/* All zeros is the start. A rate is bytes in 2^20 ns. */
struct gpucrypt_trials {
	enum gpucrypt_path path;	/* what requests do now */
	enum gpucrypt_path favourite;
	bool trying;
	__u32 confidence;		/* grows with each trial that leaves the favourite in place */
	struct gpucrypt_cpu_costs costs;

	/* The present window or trial. */
	__u64 start_ns;
	__u64 reported_ns;
	__u64 bytes;
	__u32 reports;
	/* A trial's first window does not count, since queues fill or drain in it. */
	__u64 settling_ns;
	__u64 settling_bytes;

	__u32 windows;			/* of heavy traffic in a row, since the last trial */
	__u32 window_ns;		/* the length of the last */
	__u32 rate;			/* the favourite's */
	__u32 cpu_rate;			/* the CPU's usual one, from its times as the favourite */
	__u32 cpu_windows;
	__u32 judged_rate;		/* gpucrypt_trials_watched_rate() at the last verdict */
	__u64 rested_ns;
	__u64 loss_ns;
};

/* Shared by all kinds: whose trial was the last, and when that was last seen. */
struct gpucrypt_last_trial {
	const struct gpucrypt_trials *holder;
	__u64 seen_ns;
};

static inline __u32 gpucrypt_rate(__u64 bytes, __u64 ns)
{
	return (__u32)gpucrypt_divide(bytes << 10, (__u32)(ns >> 10) + 1) + 1;
}

/* How many bytes a CPU should gather for a report. Together they then send one in 32 us. */
static inline __u32 gpucrypt_trials_report_bytes(const struct gpucrypt_trials *t)
{
	return t->rate / 32 + GPUCRYPT_LEAST_REPORT_BYTES;
}

/* Whether requests are offloaded because that proved faster twice. */
static inline bool gpucrypt_trials_gain(const struct gpucrypt_trials *t)
{
	return t->path == GPUCRYPT_PATH_WORKER && !t->trying && t->confidence;
}

static inline void gpucrypt_trials_begin(struct gpucrypt_trials *t, enum gpucrypt_path path)
{
	t->path = path;
	t->start_ns = t->reported_ns;
	t->bytes = 0;
	t->reports = 0;
	t->settling_ns = 0;
	t->settling_bytes = 0;
}

/* How far behind a trial may fall. */
static inline __u32 gpucrypt_trials_allowance_ns(const struct gpucrypt_trials *t)
{
	return t->window_ns / 8 * 3;
}

/* The time that the favourite would have saved on so many bytes. */
static inline __s64 gpucrypt_trials_lag_ns(const struct gpucrypt_trials *t, __u64 bytes, __u64 ns)
{
	return (__s64)ns - (__s64)(gpucrypt_divide(bytes << 10, t->rate) << 10);
}

/* A change in this brings the next trial forward. A slow worker is left at once. */
static inline __u32 gpucrypt_trials_watched_rate(const struct gpucrypt_trials *t)
{
	return t->favourite == GPUCRYPT_PATH_CPU && t->cpu_windows ? t->cpu_rate : t->rate;
}

static inline void gpucrypt_trials_end(struct gpucrypt_trials *t, __s64 loss_ns)
{
	const __s64 least = gpucrypt_trials_allowance_ns(t);

	t->trying = false;
	t->loss_ns = loss_ns > least ? loss_ns : least;
	t->rested_ns = 0;
	t->judged_rate = gpucrypt_trials_watched_rate(t);
	t->windows = 1;
}

static inline bool gpucrypt_trials_frees_cpu(const struct gpucrypt_trials *t)
{
	return t->costs.copies_ns && t->costs.cipher_ns / 3 > t->costs.copies_ns;
}

/*
 * For traffic that has paused or grown light. A busy GPU makes traffic look light too. So if
 * traffic drops just after it moved to the GPU, move it back to the CPU.
 */
static inline void gpucrypt_trials_suspend(struct gpucrypt_trials *t)
{
	if (t->path == GPUCRYPT_PATH_WORKER && (t->trying ? t->favourite != GPUCRYPT_PATH_CPU :
							    t->windows < GPUCRYPT_TRIAL_WINDOWS)) {
		t->favourite = gpucrypt_trials_frees_cpu(t) ? GPUCRYPT_PATH_BY_ACCOUNT :
							      GPUCRYPT_PATH_CPU;
		t->confidence = 0;
	}
	if (t->trying)
		gpucrypt_trials_end(t, 2 * (__s64)gpucrypt_trials_allowance_ns(t));
	t->windows = 0;
	gpucrypt_trials_begin(t, GPUCRYPT_PATH_BY_ACCOUNT);
}

static inline bool gpucrypt_trials_due(const struct gpucrypt_trials *t)
{
	const __u32 rate = gpucrypt_trials_watched_rate(t), judged = t->judged_rate;
	const bool changed = rate < judged - judged / 4 || rate > judged + judged / 3;
	const __u64 rest_ns = t->loss_ns * GPUCRYPT_REST_PER_LOSS;

	return t->windows > GPUCRYPT_TRIAL_WINDOWS && t->rested_ns >= rest_ns &&
	       (changed || t->rested_ns >= rest_ns << t->confidence ||
		t->rested_ns >= GPUCRYPT_USUAL_LONGEST_REST_NS);
}

/* The favourite is measured afresh after another kind's trial. A race spoils one verdict. */
static inline bool gpucrypt_trials_may_start(const struct gpucrypt_trials *t,
					     const struct gpucrypt_last_trial *last)
{
	return gpucrypt_load(&last->holder) == t ||
	       t->reported_ns > gpucrypt_load(&last->seen_ns) +
				GPUCRYPT_TRIAL_WINDOWS * GPUCRYPT_WINDOW_NS;
}

static inline void gpucrypt_trials_close_window(struct gpucrypt_trials *t,
						const struct gpucrypt_last_trial *last, __u64 elapsed_ns)
{
	const __u32 rate = gpucrypt_rate(t->bytes, elapsed_ns);
	const __u32 weight = gpucrypt_min(t->windows, 4);

	t->window_ns = gpucrypt_min((__u32)elapsed_ns, GPUCRYPT_LONGEST_WINDOW_NS);
	/* The first window follows a change of path, and stands only until the second. */
	t->rate = weight > 1 ? t->rate - t->rate / weight + rate / weight : rate;
	if ((t->bytes >> 6) * t->costs.cipher_ns >> 10 < elapsed_ns / 25) {
		gpucrypt_trials_suspend(t);
		return;
	}
	if (t->path == GPUCRYPT_PATH_CPU) {
		t->cpu_windows = gpucrypt_min(t->cpu_windows + 1, GPUCRYPT_CPU_WINDOWS);
		t->cpu_rate += rate / t->cpu_windows - t->cpu_rate / t->cpu_windows;
	}
	t->windows++;
	t->rested_ns += elapsed_ns;
	t->trying = gpucrypt_trials_due(t) && gpucrypt_trials_may_start(t, last);
	if (!t->trying)
		gpucrypt_trials_begin(t, t->favourite);
	else if (t->favourite == GPUCRYPT_PATH_WORKER)
		gpucrypt_trials_begin(t, GPUCRYPT_PATH_CPU);
	else
		gpucrypt_trials_begin(t, GPUCRYPT_PATH_WORKER);
}

/* Real traffic is noisy. So the worker must win clearly, unless it also frees the CPU. */
static inline bool gpucrypt_trials_beat_favourite(const struct gpucrypt_trials *t, __u32 rate)
{
	const bool offloading = t->path == GPUCRYPT_PATH_WORKER;
	const __u32 bar = offloading && t->cpu_rate > t->rate ? t->cpu_rate : t->rate;

	if (gpucrypt_trials_frees_cpu(t))
		return rate > (offloading ? bar - bar / 100 : bar + bar / 25);
	return rate > (offloading ? bar + bar / 12 : bar - bar / 20);
}

static inline void gpucrypt_trials_judge(struct gpucrypt_trials *t, __u64 elapsed_ns)
{
	const bool offloading = t->path == GPUCRYPT_PATH_WORKER;
	const __s64 loss_ns = gpucrypt_trials_lag_ns(t, t->bytes, elapsed_ns);
	const __u64 bytes = t->bytes - t->settling_bytes, ns = elapsed_ns - t->settling_ns;
	const __s64 allowance = gpucrypt_trials_allowance_ns(t);
	bool behind, won;

	/* A queue that fills flatters the worker, so a lag counts at once. One that drains does not. */
	behind = offloading && loss_ns > allowance;
	if (!t->settling_ns && !behind) {
		if (elapsed_ns >= t->window_ns) {
			t->settling_ns = elapsed_ns;
			t->settling_bytes = t->bytes;
		}
		return;
	}
	behind = behind || gpucrypt_trials_lag_ns(t, bytes, ns) > allowance;
	if (!behind && ns < (__u64)GPUCRYPT_TRIAL_WINDOWS * t->window_ns)
		return;

	won = !behind && gpucrypt_trials_beat_favourite(t, gpucrypt_rate(bytes, ns));
	/* One stall ends a trial of the worker, so its defeat proves less than the CPU's. */
	if (won || t->favourite == GPUCRYPT_PATH_BY_ACCOUNT)
		t->confidence = 0;
	else
		t->confidence = gpucrypt_min(t->confidence + (offloading ? 1 : 2),
					     GPUCRYPT_MOST_CONFIDENCE);
	t->favourite = won == offloading ? GPUCRYPT_PATH_WORKER : GPUCRYPT_PATH_CPU;
	if (won)
		t->rate = gpucrypt_rate(bytes, ns);
	gpucrypt_trials_end(t, loss_ns);
	gpucrypt_trials_begin(t, t->favourite);
}

/* Counts more bytes of requests. @stalled says that the worker has just been very late. */
static inline void gpucrypt_trials_report(struct gpucrypt_trials *t, struct gpucrypt_last_trial *last,
					  __u32 bytes, __u64 now_ns, bool stalled)
{
	const __u64 elapsed_ns = now_ns - t->start_ns, silence_ns = now_ns - t->reported_ns;

	t->reported_ns = now_ns;
	/* Time spent waiting for the worker is no pause, and counts against it. */
	if (silence_ns > (__u64)GPUCRYPT_WINDOW_NS + t->window_ns &&
	    !(stalled && t->path == GPUCRYPT_PATH_WORKER)) {
		gpucrypt_trials_suspend(t);
		return;
	}
	t->bytes += bytes;
	t->reports++;
	if (t->trying)
		gpucrypt_trials_judge(t, elapsed_ns);
	else if (elapsed_ns >= (t->reports >= GPUCRYPT_WINDOW_REPORTS ? GPUCRYPT_WINDOW_NS :
									GPUCRYPT_LONGEST_WINDOW_NS))
		gpucrypt_trials_close_window(t, last, elapsed_ns);
	if (t->trying) {
		gpucrypt_store(&last->holder, t);
		gpucrypt_store(&last->seen_ns, now_ns);
	}
}

#endif /* GPUCRYPT_TRIALS_H */
