// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Checks that a descriptor, which a guest may have written, stays inside the arena's data.
#pragma once

#include "crypto_provider/uapi/gpucrypt.h"
#include "ctr_xts_kernels/block.h"

namespace gpucrypt::resident {

GPUCRYPT_INLINE bool within_data(const gpucrypt_layout& layout, u64 offset, u32 length) {
    return offset >= layout.data && offset <= layout.size && length <= layout.size - offset;
}

GPUCRYPT_INLINE bool has_reserved_bits(const gpucrypt_descriptor& descriptor) {
    return (descriptor.reserved[0] | descriptor.reserved[1] | descriptor.reserved[2]) != 0;
}

/// All that can be said of a named service's descriptor without knowing the service.
GPUCRYPT_INLINE bool is_service_job(const gpucrypt_layout& layout, const gpucrypt_descriptor& job) {
    return job.op == GPUCRYPT_OP_SERVICE && !has_reserved_bits(job) &&
           (job.key_bytes | job.key_slot | job.sector_shift) == 0 &&
           (job.src | job.dst) % block_bytes == 0 && job.length - 1 < GPUCRYPT_MAX_REQUEST &&
           job.result_length - 1 < GPUCRYPT_MAX_REQUEST &&
           within_data(layout, job.src, job.length) &&
           within_data(layout, job.dst, job.result_length) &&
           (job.src + job.length <= job.dst || job.dst + job.result_length <= job.src);
}

}  // namespace gpucrypt::resident
