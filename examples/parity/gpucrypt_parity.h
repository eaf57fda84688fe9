/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * The parity service, whose worker is gpucrypt-parity. It forms one or two weighted
 * sums of equal blocks, byte by byte, in RAID 6's field: GF(256) modulo 0x11d.
 *
 * The input is the blocks, and then two coefficients for each block: one for
 * the first sum and one for the second. They are padded to a multiple of 16 bytes.
 * The output is the sums, one after the other.
 *
 * With coefficients of 1, a sum is RAID 5's XOR, or RAID 6's P. With 2 to the
 * power of each block's number, it is Q. Any two lost blocks are sums of the rest.
 */
#ifndef _UAPI_GPUCRYPT_PARITY_H
#define _UAPI_GPUCRYPT_PARITY_H

#include <linux/types.h>

#define GPUCRYPT_PARITY_NAME "parity"
#define GPUCRYPT_PARITY_VERSION 1U
#define GPUCRYPT_PARITY_SECTOR 512U

/**
 * struct gpucrypt_parity - a job's 16 bytes of parameters
 * @block_bytes: a multiple of GPUCRYPT_PARITY_SECTOR
 * @blocks: in the input, at least one
 * @sums: 1 or 2
 * @check: 0, or 1 to validate. Then the output is one byte for each sector of a
 *	block, with bit 0 set if the first sum is not zero there, and bit 1 if the second.
 * @pad: zero
 * @reserved: zero
 */
struct gpucrypt_parity {
    __u32 block_bytes;
    __u8 blocks;
    __u8 sums;
    __u8 check;
    __u8 pad;
    __u32 reserved[2];
};

#ifdef __CUDACC__
#define GPUCRYPT_ON_GPU_TOO __attribute__((host, device))
#else
#define GPUCRYPT_ON_GPU_TOO
#endif

GPUCRYPT_ON_GPU_TOO
static inline __u32 gpucrypt_parity_coefficient_bytes(__u32 blocks) {
    return (2 * blocks + 15) / 16 * 16;
}

GPUCRYPT_ON_GPU_TOO
static inline __u64 gpucrypt_parity_input_bytes(struct gpucrypt_parity p) {
    return (__u64)p.blocks * p.block_bytes + gpucrypt_parity_coefficient_bytes(p.blocks);
}

GPUCRYPT_ON_GPU_TOO
static inline __u64 gpucrypt_parity_output_bytes(struct gpucrypt_parity p) {
    return p.check ? p.block_bytes / GPUCRYPT_PARITY_SECTOR : (__u64)p.sums * p.block_bytes;
}

GPUCRYPT_ON_GPU_TOO
static inline int gpucrypt_parity_valid(struct gpucrypt_parity p, __u32 input_bytes,
                                        __u32 output_bytes) {
    return p.block_bytes && !(p.block_bytes % GPUCRYPT_PARITY_SECTOR) && p.blocks &&
           (p.sums == 1 || p.sums == 2) && p.check <= 1 &&
           !(p.pad | p.reserved[0] | p.reserved[1]) &&
           input_bytes == gpucrypt_parity_input_bytes(p) &&
           output_bytes == gpucrypt_parity_output_bytes(p);
}

#ifdef __KERNEL__
/* From gpucrypt_parity.ko, for gpucrypt_service_get(). A task's output may not overlap its input.
 */
extern const struct gpucrypt_service_type gpucrypt_parity_service;
#endif

#endif /* _UAPI_GPUCRYPT_PARITY_H */
