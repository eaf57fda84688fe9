// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The one place where a descriptor, which a guest may have written, becomes pointers.
#pragma once

#include "ctr_xts_kernels/policies.h"
#include "gpu_worker/operation.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

static_assert(max_length == GPUCRYPT_MAX_REQUEST);

GPUCRYPT_INLINE bool within_data(const gpucrypt_layout& layout, u64 offset, u32 length) {
    return offset >= layout.data && offset <= layout.size && length <= layout.size - offset;
}

/// `descriptor` is a private copy. A refused request has an empty job.
GPUCRYPT_INLINE Request parse(const Launch& launch, const gpucrypt_descriptor& descriptor) {
    const auto [op, cipher] = Operation::of(descriptor.op);
    const u32 length = descriptor.length;
    const u32 reserved = descriptor.regions | descriptor.reserved[0] | descriptor.reserved[1] |
                         descriptor.reserved[2];
    const bool valid = reserved == 0 && descriptor.op < GPUCRYPT_OP_COUNT &&
                       valid_length(op, length) &&
                       valid_key_bytes(cipher, op, descriptor.key_bytes) &&
                       descriptor.key_slot < launch.geometry.key_slots &&
                       within_data(launch.layout, descriptor.src, length) &&
                       within_data(launch.layout, descriptor.dst, length) &&
                       valid_placement(descriptor.src, descriptor.dst, length);

    Request request{};
    request.receipt = {descriptor.cookie, descriptor.key_generation, descriptor.tag,
                       GPUCRYPT_STATUS_BAD_DESCRIPTOR};
    if (valid) {
        request.receipt.status = GPUCRYPT_STATUS_OK;
        request.job.src = launch.arena + descriptor.src;
        request.job.dst = launch.arena + descriptor.dst;
        request.job.key =
            launch.arena + launch.layout.keys + descriptor.key_slot * sizeof(gpucrypt_key_slot);
        request.job.length = length;
        request.job.op = op;
        request.job.cipher = cipher;
        request.job.key_bytes = descriptor.key_bytes;
        memcpy(&request.job.iv, descriptor.iv, sizeof request.job.iv);
    }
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
