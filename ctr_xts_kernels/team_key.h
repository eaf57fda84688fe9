// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The key that a team works with, in shared memory.
#pragma once

#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/sides.h"

namespace gpucrypt {

/// The same bytes expand differently for each cipher, and for XTS.
GPUCRYPT_INLINE constexpr u32 key_kind(Op op, CipherId cipher) {
    return 2U * static_cast<u8>(cipher) + (is_xts(op) ? 1 : 0);
}

/// The seed of a job's sums, from a TeamKey's `sum`. It is the module's only if the key was
/// expanded for this kind of job: later jobs use a key that an earlier one has expanded.
GPUCRYPT_INLINE u64 seed_for(u64 key_sum, Op op, CipherId cipher) {
    const u64 of_bytes = op == Op::copy ? 0 : key_sum - key_kind(op, cipher);
    return gpucrypt_seed(of_bytes, operation_number(op, cipher));
}

/// `Ciphers` is a CipherList.
template <class Ciphers>
struct TeamKey {
    static constexpr u32 blocks = 4;

    typename Ciphers::Schedules schedules;
    Block bytes[blocks];  ///< With zeros after its end.
    u64 sum;              ///< Of the bytes and their number, plus the `key_kind` that was expanded.

    /// The key crosses the bus once. Its sum is taken last, from the copy that was expanded and
    /// from the job, so that it shows any change to either up to then.
    template <class Team>
    GPUCRYPT_TEAM void load(const Ciphers& ciphers, const Job& job) {
        constexpr u32 share = sizeof bytes / Team::size;
        u8* copy = reinterpret_cast<u8*>(bytes);
        u8 loaded[share];
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < share; ++i) {
            const u32 at = i * Team::size + Team::rank();
            loaded[i] = at < job.key_bytes ? load_word<u8>(job.key + at) : 0;
        }
        Team::sync();
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < share; ++i) {
            copy[i * Team::size + Team::rank()] = loaded[i];
        }
        Team::sync();
        ciphers.template expand<Team>(schedules, job, copy);
        if (Team::rank() == 0) {
            const u32 length = job.key_bytes;
            u64 terms = 0;
            GPUCRYPT_NO_UNROLL
            for (u32 i = 0; i * block_bytes < length; ++i) {
                terms ^= term_of(bytes[i], length, i);
            }
            sum = terms + key_kind(job.op, job.cipher);
        }
        Team::sync();
    }
};

}  // namespace gpucrypt
