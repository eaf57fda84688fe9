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
           valid_length(op, length) && valid_key_bytes(cipher, op, descriptor.key_bytes) &&
           descriptor.key_slot < launch.geometry.key_slots &&
           within_data(launch.layout, descriptor.src, length) &&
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
    job.src = launch.arena + descriptor.src;
    job.dst = launch.arena + descriptor.dst;
    return request;
}

/// Which key a warp or a lane has expanded.
struct KeyIdentity {
    const u8* key = nullptr;
    u32 generation = 0;
    u32 form = 0;

    static GPUCRYPT_INLINE KeyIdentity of(const Job& job, const Receipt& receipt) {
        return {job.key, receipt.key_generation,
                512U * static_cast<u8>(job.cipher) + 2U * job.key_bytes + (is_xts(job.op) ? 1 : 0)};
    }

    GPUCRYPT_INLINE bool operator==(const KeyIdentity& other) const {
        return key == other.key && generation == other.generation && form == other.form;
    }

    /// Whether the slot holds this key now.
    [[nodiscard]] GPUCRYPT_INLINE bool is_current() const {
        const auto* slot = reinterpret_cast<const gpucrypt_key_slot*>(key);
        return generation != 0 && load_word<u32>(&slot->generation) == generation;
    }
};

}  // namespace gpucrypt::resident
