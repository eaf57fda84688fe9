/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* gpucrypt_copy_and_sum() for one row, with AVX2 where that may be used. It is most of our CPU time. */
#ifndef GPUCRYPT_ROW_COPY_H
#define GPUCRYPT_ROW_COPY_H

#include "../uapi/gpucrypt.h"
#include "checksum.h"

#ifdef __KERNEL__

#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

/* Returns whether vector registers may be used, until the end. Nothing may sleep or encrypt. */
static __always_inline bool gpucrypt_vectors_begin(void)
{
	if (!boot_cpu_has(X86_FEATURE_AVX2) || !irq_fpu_usable())
		return false;
	kernel_fpu_begin();
	return true;
}

static __always_inline void gpucrypt_vectors_end(bool vectors)
{
	if (vectors)
		kernel_fpu_end();
}

/* The kernel's compiler keeps nothing in vector registers, and refuses their names. */
#define GPUCRYPT_ROW_CLOBBERS	"memory"

#else

static inline bool gpucrypt_vectors_begin(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	return false;	/* they do not see into assembly */
#else
	return __builtin_cpu_supports("avx2");
#endif
}

static inline void gpucrypt_vectors_end(bool vectors)
{
	(void)vectors;
}

#define GPUCRYPT_ROW_CLOBBERS	"memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", \
	"xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"

#endif

/* Two blocks. ymm0 has their masks, ymm1 the step to the next, and ymm2 and ymm3 the two sums. */
#define GPUCRYPT_TWO_TERMS(at)				\
	"vmovdqu " #at "(%[from]), %%ymm4\n"		\
	"vmovdqu %%ymm4, " #at "(%[to])\n"		\
	"vpxor %%ymm0, %%ymm4, %%ymm4\n"		\
	"vpaddq %%ymm1, %%ymm0, %%ymm0\n"		\
	"vpshufd $0x39, %%ymm4, %%ymm5\n"		\
	"vpshufd $0x4e, %%ymm4, %%ymm6\n"		\
	"vpmuludq %%ymm5, %%ymm4, %%ymm4\n"		\
	"vpmuludq %%ymm5, %%ymm6, %%ymm6\n"		\
	"vpxor %%ymm4, %%ymm2, %%ymm2\n"		\
	"vpxor %%ymm6, %%ymm3, %%ymm3\n"

/* A prefetch with each line, since a burst of them would stall the CPU. */
#define GPUCRYPT_ROW_LINE(at) \
	"prefetcht1 " #at "(%[coming])\n" GPUCRYPT_TWO_TERMS(at) GPUCRYPT_TWO_TERMS(32 + at)

/* @vectors is from gpucrypt_vectors_begin(). @coming is any address, where a row is prefetched. */
static inline __u64 gpucrypt_copy_row(bool vectors, __u64 seed, __u8 *to, const __u8 *from,
				      const __u8 *coming)
{
	static const __u64 steps[] = { GPUCRYPT_LOW_STEP, GPUCRYPT_HIGH_STEP,
				       2 * GPUCRYPT_LOW_STEP, 2 * GPUCRYPT_HIGH_STEP };
	__u64 sum;

	if (!vectors)
		return gpucrypt_copy_and_sum(seed, to, from, GPUCRYPT_ROW);
	__asm__ __volatile__("vmovq %[seed], %%xmm0\n"
			     "vpbroadcastq %%xmm0, %%ymm0\n"
			     "vpaddq (%[steps]), %%ymm0, %%ymm0\n"
			     "vbroadcasti128 16(%[steps]), %%ymm1\n"
			     "vpxor %%xmm2, %%xmm2, %%xmm2\n"
			     "vpxor %%xmm3, %%xmm3, %%xmm3\n"
			     GPUCRYPT_ROW_LINE(0) GPUCRYPT_ROW_LINE(64)
			     GPUCRYPT_ROW_LINE(128) GPUCRYPT_ROW_LINE(192)
			     GPUCRYPT_ROW_LINE(256) GPUCRYPT_ROW_LINE(320)
			     GPUCRYPT_ROW_LINE(384) GPUCRYPT_ROW_LINE(448)
			     "vpshufd $0xb1, %%ymm3, %%ymm3\n"
			     "vpxor %%ymm3, %%ymm2, %%ymm2\n"
			     "vextracti128 $1, %%ymm2, %%xmm3\n"
			     "vpxor %%xmm3, %%xmm2, %%xmm2\n"
			     "vpshufd $0x4e, %%xmm2, %%xmm3\n"
			     "vpxor %%xmm3, %%xmm2, %%xmm2\n"
			     "vmovq %%xmm2, %[sum]\n"
			     "vzeroupper\n"
			     : [sum] "=r"(sum)
			     : [seed] "r"(seed), [to] "r"(to), [from] "r"(from),
			       [coming] "r"(coming), [steps] "r"(steps)
			     : GPUCRYPT_ROW_CLOBBERS);
	return sum;
}

#endif /* GPUCRYPT_ROW_COPY_H */
