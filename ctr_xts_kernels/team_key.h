// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The key that a team works with, in shared memory.
#pragma once

#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/sides.h"

namespace gpucrypt {

/// `Ciphers` is a CipherList.
template <class Ciphers>
struct TeamKey {
    static constexpr u32 blocks = 4;

    typename Ciphers::Schedules schedules;
    Block bytes[blocks];  ///< With zeros after its end.
    u64 sum;
    u32 length;

    /// The key crosses the bus once. Its sum is taken last, from the copy that was expanded, so
    /// that it shows any change up to then.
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
            length = job.key_bytes;
            u64 terms = 0;
            GPUCRYPT_NO_UNROLL
            for (u32 i = 0; i * block_bytes < length; ++i) {
                terms ^= term_of(bytes[i], length, i);
            }
            sum = terms;
        }
        Team::sync();
    }
};

}  // namespace gpucrypt
