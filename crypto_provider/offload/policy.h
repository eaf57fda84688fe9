/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * When offload=auto works ahead on one direction of one volume. These are functions of their
 * arguments alone, so that a test can drive the clock.
 *
 * The CPU does the start of a bio, called the lead, while the GPU gets going. A late result wastes
 * only a copy, but too long a lead wastes the cipher. So the lead grows slowly and shrinks fast.
 * If results stay late even so, the volume backs off for a while.
 */
#ifndef GPUCRYPT_POLICY_H
#define GPUCRYPT_POLICY_H

#include "../common/portable.h"
#include "../uapi/gpucrypt.h"

#define GPUCRYPT_LEAD_STEP		256U
#define GPUCRYPT_LONGEST_LEAD		(128U * 1024U)
/* It backs off after this many late bios in a row, if they took longer than waking a worker. */
#define GPUCRYPT_PATIENCE_BIOS		8U
#define GPUCRYPT_PATIENCE_NS		8000000U
#define GPUCRYPT_SHORTEST_BACKOFF_NS	8000000U
#define GPUCRYPT_LONGEST_BACKOFF_NS	256000000U
#define GPUCRYPT_WARM_UP_INTERVAL_NS	30000000000ULL

/* CPU time for some bytes: of the cipher, and of the copies and sums that would replace it. */
struct gpucrypt_costs {
	__u32 cipher_ns;
	__u32 copies_ns;
};

/* The copies are timed in the cache. In use, offloading takes this many times as long. */
#define GPUCRYPT_COPIES_IN_USE		5ULL

/* A GPU is slow to encrypt CBC, so its results are of use only to a CPU that is far slower. */
static inline bool gpucrypt_can_gain(enum gpucrypt_op op, struct gpucrypt_costs costs)
{
	return costs.cipher_ns >
	       (op == GPUCRYPT_OP_CBC_ENCRYPT ? 4 : 1) * GPUCRYPT_COPIES_IN_USE * costs.copies_ns;
}

/* What became of the bytes of one bio that were sent. */
struct gpucrypt_report {
	__u32 used;
	__u32 wasted;
	__u64 cipher_ns;	/* what the whole bio would cost the CPU */
};

/* All zeros is the start. */
struct gpucrypt_policy {
	__u32 lead;
	__u32 backoff_ns;		/* the length of the last back-off, until a bio gains */
	__u64 resume_ns;
	__u64 warm_again_ns;

	/* The present series of late bios. */
	__u32 late_bios;
	__u64 late_since_ns;
	__u64 cipher_ns;
};

/* A result takes about as long as the CPU needs for a page. */
static inline bool gpucrypt_policy_tries(const struct gpucrypt_policy *p, __u32 bytes, __u64 now_ns)
{
	return bytes > GPUCRYPT_PAGE && now_ns >= gpucrypt_load(&p->resume_ns);
}

/* Half of every bio is sent, or else long ones could keep short ones from ever being tried. */
static inline __u32 gpucrypt_policy_lead(const struct gpucrypt_policy *p, __u32 bytes)
{
	return gpucrypt_min(gpucrypt_load(&p->lead), bytes / 2);
}

/* Returns true if the worker should warm its GPU up, since heavy traffic has found it slow. */
static inline bool gpucrypt_policy_report(struct gpucrypt_policy *p, struct gpucrypt_report bio,
					  __u64 now_ns)
{
	if (!bio.wasted)
		gpucrypt_store(&p->lead, p->lead / 2);
	else if (bio.wasted > GPUCRYPT_PAGE && p->lead < GPUCRYPT_LONGEST_LEAD)
		gpucrypt_store(&p->lead, p->lead + GPUCRYPT_LEAD_STEP);
	if (3ULL * bio.used >= bio.wasted) {
		p->late_bios = 0;
		p->backoff_ns = 0;
		return false;
	}
	if (now_ns < p->resume_ns)
		return false;
	if (!p->late_bios++) {
		p->late_since_ns = now_ns;
		p->cipher_ns = 0;
	}
	p->cipher_ns += bio.cipher_ns;
	if (p->late_bios < GPUCRYPT_PATIENCE_BIOS || now_ns - p->late_since_ns < GPUCRYPT_PATIENCE_NS)
		return false;

	p->late_bios = 0;
	p->backoff_ns = gpucrypt_min(gpucrypt_max(2 * p->backoff_ns, GPUCRYPT_SHORTEST_BACKOFF_NS),
				   GPUCRYPT_LONGEST_BACKOFF_NS);
	gpucrypt_store(&p->resume_ns, now_ns + p->backoff_ns);
	/* Traffic is heavy if its cipher takes a tenth of a CPU. */
	if (10 * p->cipher_ns < now_ns - p->late_since_ns || now_ns < p->warm_again_ns)
		return false;
	p->warm_again_ns = now_ns + GPUCRYPT_WARM_UP_INTERVAL_NS;
	return true;
}

#endif /* GPUCRYPT_POLICY_H */
