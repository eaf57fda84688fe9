// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The one place where a descriptor, which a guest may have written, becomes pointers.
#pragma once

#include "ctr_xts_kernels/policies.h"
#include "gpu_worker/operation.h"
#include "gpu_worker/resident/bounds.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

static_assert(max_length == GPUCRYPT_MAX_REQUEST);

GPUCRYPT_INLINE bool is_cipher_job(const Launch& launch, const gpucrypt_descriptor& descriptor) {
    const auto [op, cipher] = Operation::of(descriptor.op);
    const u32 length = descriptor.length;
    return !has_reserved_bits(descriptor) && descriptor.op < GPUCRYPT_OP_COUNT &&
           valid_length(op, length) && valid_sectors(op, length, descriptor.sector_shift) &&
           valid_key_bytes(cipher, op, descriptor.key_bytes) &&
           descriptor.key_slot < launch.geometry.key_slots &&
           within_data(launch.layout, descriptor.src,
                       source_bytes(length, descriptor.sector_shift)) &&
           within_data(launch.layout, descriptor.dst, length) &&
           valid_placement(descriptor.src, descriptor.dst, length);
}

/// `descriptor` is a private copy. A refused request has an empty job.
GPUCRYPT_INLINE Request parse(const Launch& launch, const gpucrypt_descriptor& descriptor) {
    Request request{};
    request.receipt = {descriptor.cookie, descriptor.key_generation, descriptor.tag,
                       GPUCRYPT_STATUS_OK};
    if (!is_cipher_job(launch, descriptor)) {
        request.receipt.status = GPUCRYPT_STATUS_BAD_DESCRIPTOR;
        return request;
    }
    const auto [op, cipher] = Operation::of(descriptor.op);
    Job& job = request.job;
    memcpy(&job.iv, descriptor.iv, sizeof job.iv);
    job.key = launch.arena + launch.layout.keys + descriptor.key_slot * sizeof(gpucrypt_key_slot);
    job.length = descriptor.length;
    job.op = op;
    job.cipher = cipher;
    job.key_bytes = descriptor.key_bytes;
    job.sector_shift = descriptor.sector_shift;
    job.src = launch.arena + descriptor.src;
    job.dst = launch.arena + descriptor.dst;
    return request;
}

/// The descriptor's terms of both sums. Take them from the job that was worked on.
GPUCRYPT_INLINE u64 request_sum(const Job& job, const Receipt& receipt) {
    return gpucrypt_request_sum(half_of(job.iv, 0), half_of(job.iv, 1), receipt.cookie, job.length,
                                job.sector_shift);
}

}  // namespace gpucrypt::resident
