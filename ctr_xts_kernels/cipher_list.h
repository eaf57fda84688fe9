// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The tables of several ciphers, and the choice among them by a job's `cipher`.
#pragma once

#include "ctr_xts_kernels/modes/tile.h"

namespace gpucrypt {

/// The ciphers from the CipherId `Place` on.
template <u32 Place, class... Ciphers>
struct CiphersFrom {
    union Schedule {};

    static GPUCRYPT_INLINE constexpr bool takes_key(CipherId /*cipher*/, Op /*op*/, u32 /*bytes*/) {
        return false;
    }
};

template <u32 Place, class First, class... Others>
struct CiphersFrom<Place, First, Others...> {
    using Rest = CiphersFrom<Place + 1, Others...>;
    /// The cipher that encrypts CBC.
    using Chained = First;
    /// The others have only XTS, since each mode costs code and compile time.
    static constexpr bool has_every_mode = Place == 0;

    union Schedule {
        typename First::Schedule first;
        typename Rest::Schedule rest;
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(CipherId cipher, Op op, u32 key_bytes) {
        if (cipher != CipherId{Place}) {
            return Rest::takes_key(cipher, op, key_bytes);
        }
        return (has_every_mode || is_xts(op)) &&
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

    template <class Team>
    GPUCRYPT_TEAM void expand(Schedule& schedule, const Job& job) const {
        if constexpr (sizeof...(Others) != 0) {
            if (job.cipher != CipherId{Place}) {
                return rest.template expand<Team>(schedule.rest, job);
            }
        }
        first.template expand<Team>(schedule.first, job);
    }

    template <class Team>
    GPUCRYPT_TEAM void crypt(const Schedule& schedule, const Job* jobs, const Tile& tile) const {
        if constexpr (sizeof...(Others) != 0) {
            if (jobs->cipher != CipherId{Place}) {
                return rest.template crypt<Team>(schedule.rest, jobs, tile);
            }
        }
        if constexpr (has_every_mode) {
            crypt_tile<Team>(first, schedule.first, jobs, tile);
        } else {
            crypt_xts_tile<Team>(first, schedule.first, jobs, tile);
        }
    }

    alignas(Block) First first;
    Rest rest;
};

template <class... Ciphers>
using CipherList = CiphersFrom<0, Ciphers...>;

}  // namespace gpucrypt
