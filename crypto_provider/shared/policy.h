/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How offload=auto judges light traffic, as functions of their arguments alone.
 * trials.h judges heavy traffic. The module and `gpucrypt bench` both compile this file.
 *
 * A flow is the requests of one operation and size on one ring. It has an
 * account. Each request that it finishes pays in the time that the CPU would
 * have needed, and all time with a request in flight is paid out. So the account
 * grows only while offloading beats the CPU, whether the CPU is slow or the
 * caller keeps many requests in flight, and it shrinks for a caller that waits
 * for each one and behind a contended GPU. A flow that runs out rests on the
 * CPU for many times its loss, and then tries again with a small allowance.
 */
#ifndef GPUCRYPT_POLICY_H
#define GPUCRYPT_POLICY_H

#include "portable.h"

/* Size classes double from one sector up to the longest request. */
#define GPUCRYPT_SIZE_CLASSES		10

/* A cost is trusted after this many samples; from then on one request in so many is timed. */
#define GPUCRYPT_COST_SAMPLES		32U
#define GPUCRYPT_COST_INTERVAL		257U	/* odd, so every place in a batch is timed */
/* A flow that is offloading times the CPU afresh, for one part in so many of its time. */
#define GPUCRYPT_REMEASURE_PARTS	256U

/* Enough to wake the worker and fill the pipeline. */
#define GPUCRYPT_ALLOWANCE_NS		500000
#define GPUCRYPT_ALLOWANCE_REQUESTS	8
/* Savings are capped, so that a flow which stops paying is noticed soon. */
#define GPUCRYPT_MAX_ALLOWANCES		16
/* A rest lasts 64 times the loss, doubling up to 512 times while trials keep failing. */
#define GPUCRYPT_REST_SHIFT		6
#define GPUCRYPT_MAX_FAILURES		3U
#define GPUCRYPT_MAX_REST_NS		2000000000LL

enum gpucrypt_verdict {
	GPUCRYPT_OFFLOAD,
	GPUCRYPT_KEEP_UNMEASURED,
	GPUCRYPT_KEEP_CHEAPER,		/* the cipher costs less than the copies would */
	GPUCRYPT_KEEP_SOONER,		/* offloading was tried, and was slower */
};

/* CPU time for one kind of work. Updates may race: any value written is a fair estimate. */
struct gpucrypt_cost {
	__u32 ns_per_64k;
	__u32 requests;
	__u32 samples;
};

/* The costs and @rest need no lock, and so neither does a request that stays on the CPU. */
struct gpucrypt_flow {
	struct gpucrypt_cost cipher;
	struct gpucrypt_cost copies;	/* into the ring and out again */
	__u32 rest;			/* requests still to leave on the CPU */
	__u32 in_flight;
	__s64 balance_ns;
	__u64 settled_ns;
	__u64 unmeasured_ns;
	__u32 failures;
	bool open;
};

/* @length is 1 to GPUCRYPT_MAX_REQUEST. */
static inline unsigned int gpucrypt_size_class(__u32 length)
{
	return gpucrypt_bit_width((length - 1) | (GPUCRYPT_SECTOR - 1)) - 9;
}

static inline __u64 gpucrypt_cost_ns(const struct gpucrypt_cost *cost, __u32 length)
{
	return ((__u64)gpucrypt_load(&cost->ns_per_64k) * length >> 16) + 1;
}

static inline bool gpucrypt_cost_known(const struct gpucrypt_cost *cost)
{
	return gpucrypt_load(&cost->samples) >= GPUCRYPT_COST_SAMPLES;
}

/* Whether to time the next request. */
static inline bool gpucrypt_cost_due(struct gpucrypt_cost *cost)
{
	const __u32 requests = gpucrypt_load(&cost->requests) + 1;

	gpucrypt_store(&cost->requests, requests);
	return !(requests % GPUCRYPT_COST_INTERVAL) || !gpucrypt_cost_known(cost);
}

/* A sample can only be too high (an interrupt, a cold cache), so high ones count for less. */
static inline void gpucrypt_cost_sample(struct gpucrypt_cost *cost, __u32 length, __u64 ns)
{
	const __u64 limit = 1ULL << 29;
	const __u64 old = gpucrypt_load(&cost->ns_per_64k);
	const __u32 samples = gpucrypt_load(&cost->samples);
	__u64 rate = gpucrypt_divide((ns < limit ? ns : limit) << 16, length);

	if (rate > limit)
		rate = limit;
	if (samples && rate >= old / 2)
		rate = (7 * old + (rate < 2 * old + 8 ? rate : 2 * old + 8)) / 8;
	gpucrypt_store(&cost->ns_per_64k, (__u32)rate);
	if (samples < GPUCRYPT_COST_SAMPLES)
		gpucrypt_store(&cost->samples, samples + 1);
}

/* The copies are measured only while offloading, so their cost fades until it is tried again. */
static inline void gpucrypt_flow_timed_cipher(struct gpucrypt_flow *flow, __u32 length, __u64 ns)
{
	const __u32 copies = gpucrypt_load(&flow->copies.ns_per_64k);

	gpucrypt_cost_sample(&flow->cipher, length, ns);
	if (copies)
		gpucrypt_store(&flow->copies.ns_per_64k, copies - copies / 1024 - 1);
}

static inline enum gpucrypt_verdict gpucrypt_flow_decide(struct gpucrypt_flow *flow, __u32 length)
{
	__u32 rest, copies = gpucrypt_load(&flow->copies.ns_per_64k);

	if (length < GPUCRYPT_SECTOR)
		return GPUCRYPT_KEEP_CHEAPER;
	if (!gpucrypt_cost_known(&flow->cipher))
		return GPUCRYPT_KEEP_UNMEASURED;
	/* Timings of single requests are too rough for a close call, so that is left to a trial. */
	if (gpucrypt_cost_known(&flow->copies) &&
	    gpucrypt_load(&flow->cipher.ns_per_64k) <= copies - copies / 4)
		return GPUCRYPT_KEEP_CHEAPER;
	rest = gpucrypt_load(&flow->rest);
	if (!rest)
		return GPUCRYPT_OFFLOAD;
	gpucrypt_store(&flow->rest, rest - 1);
	return GPUCRYPT_KEEP_SOONER;
}

static inline __s64 gpucrypt_allowance_ns(__u64 cpu_ns)
{
	return GPUCRYPT_ALLOWANCE_NS + GPUCRYPT_ALLOWANCE_REQUESTS * (__s64)cpu_ns;
}

/* @now_ns is read only when nothing is in flight. */
static inline void gpucrypt_flow_sent(struct gpucrypt_flow *flow, __u32 length, __u64 now_ns)
{
	if (!flow->in_flight++)
		flow->settled_ns = now_ns;
	if (!flow->open && !gpucrypt_load(&flow->rest)) {
		flow->open = true;
		flow->balance_ns = gpucrypt_allowance_ns(gpucrypt_cost_ns(&flow->cipher, length));
	}
}

/* The ring was full, so the caller spent this time on the cipher rather than waiting. */
static inline void gpucrypt_flow_spilled(struct gpucrypt_flow *flow, __u32 length)
{
	if (flow->in_flight)
		flow->balance_ns += (__s64)gpucrypt_cost_ns(&flow->cipher, length);
}

static inline void gpucrypt_flow_finished(struct gpucrypt_flow *flow, __u32 length, __u64 now_ns)
{
	const __u64 cpu_ns = gpucrypt_cost_ns(&flow->cipher, length);
	const __s64 allowance = gpucrypt_allowance_ns(cpu_ns);
	const __s64 elapsed = now_ns > flow->settled_ns ? (__s64)(now_ns - flow->settled_ns) : 0;
	__s64 rest_ns;

	flow->in_flight--;
	flow->settled_ns += elapsed;
	if (!flow->open)
		return;

	flow->unmeasured_ns += elapsed;
	if (flow->unmeasured_ns > cpu_ns * GPUCRYPT_COST_SAMPLES * GPUCRYPT_REMEASURE_PARTS) {
		flow->unmeasured_ns = 0;
		gpucrypt_store(&flow->cipher.samples, 1U);
	}

	flow->balance_ns += (__s64)cpu_ns - elapsed;
	/* A caller that waited has yet to be woken, which can take as long again. */
	if (!flow->in_flight)
		flow->balance_ns -= elapsed;
	if (flow->balance_ns >= GPUCRYPT_MAX_ALLOWANCES * allowance) {
		flow->balance_ns = GPUCRYPT_MAX_ALLOWANCES * allowance;
		flow->failures = 0;
	}
	/* Results come in bursts: those in flight may be done and about to pay. */
	if (flow->balance_ns + (__s64)(flow->in_flight * cpu_ns) >= 0)
		return;

	rest_ns = (allowance - flow->balance_ns) << (GPUCRYPT_REST_SHIFT + flow->failures);
	if (rest_ns > GPUCRYPT_MAX_REST_NS)
		rest_ns = GPUCRYPT_MAX_REST_NS;
	gpucrypt_store(&flow->rest, (__u32)rest_ns / (__u32)cpu_ns + 1);
	flow->open = false;
	if (flow->failures < GPUCRYPT_MAX_FAILURES)
		flow->failures++;
}

/* Whether the flow has doubled its allowance, which a trial that fails does not. */
static inline bool gpucrypt_flow_gains(const struct gpucrypt_flow *flow, __u32 length)
{
	return flow->open &&
	       flow->balance_ns > 2 * gpucrypt_allowance_ns(gpucrypt_cost_ns(&flow->cipher, length));
}

#endif /* GPUCRYPT_POLICY_H */
