// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The tables of several ciphers, and the choice among them by a job's `cipher`.
#pragma once

#include "ctr_xts_kernels/modes/tile.h"

namespace gpucrypt {

template <class... Ciphers>
struct CipherList {
    union Schedule {};
};

template <class First, class... Others>
struct CipherList<First, Others...> {
    using Rest = CipherList<Others...>;
    /// Only the first cipher of a list encrypts CBC.
    using Chained = First;

    union Schedule {
        typename First::Schedule first;
        typename Rest::Schedule rest;
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 cipher, Op op, u32 key_bytes) {
        if constexpr (sizeof...(Others) != 0) {
            if (cipher != 0) {
                return op != Op::cbc_encrypt && Rest::takes_key(cipher - 1, op, key_bytes);
            }
        }
        return cipher == 0 &&
               (op == Op::copy
                    ? key_bytes == 0
                    : key_bytes % 2 == 0 && First::takes_key(cipher_key_bytes(op, key_bytes)));
    }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        first.fill(thread, threads);
        if constexpr (sizeof...(Others) != 0) {
            rest.fill(thread, threads);
        }
    }

    /// `skipped` is how many ciphers come before this list.
    template <class Team>
    GPUCRYPT_TEAM void expand(Schedule& schedule, const Job& job,
                              [[maybe_unused]] u32 skipped = 0) const {
        if constexpr (sizeof...(Others) != 0) {
            if (job.cipher != skipped) {
                return rest.template expand<Team>(schedule.rest, job, skipped + 1);
            }
        }
        first.template expand<Team>(schedule.first, job);
    }

    template <class Team>
    GPUCRYPT_TEAM void crypt(const Schedule& schedule, const Job* jobs, const Tile& tile,
                             [[maybe_unused]] u32 skipped = 0) const {
        if constexpr (sizeof...(Others) != 0) {
            if (jobs->cipher != skipped) {
                return rest.template crypt<Team>(schedule.rest, jobs, tile, skipped + 1);
            }
        }
        crypt_tile<Team>(first, schedule.first, jobs, tile);
    }

    alignas(Block) First first;
    Rest rest;
};

}  // namespace gpucrypt
