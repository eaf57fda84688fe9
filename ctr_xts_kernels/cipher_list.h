// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The tables of several ciphers, and the choice among them by a job's `cipher`.
#pragma once

#include "ctr_xts_kernels/modes/tile.h"

namespace gpucrypt {

/// The ciphers from the CipherId `Place` on.
template <u32 Place, class... Ciphers>
struct CiphersFrom {
    union Schedules {};

    static GPUCRYPT_INLINE constexpr bool takes_key(CipherId /*cipher*/, Op /*op*/, u32 /*bytes*/) {
        return false;
    }
};

/// The first cipher of a list, which can stand for a list of one.
template <class Cipher>
struct LeadingCipher {
    using Schedules = BothSides<typename Cipher::Schedule>;

    template <class Team>
    GPUCRYPT_TEAM void expand(Schedules& schedules, const Job& job, const u8* key) const {
        cipher.template expand<Team>(work_side, schedules.on[work_side], job, key);
        cipher.template expand<Team>(check_side, schedules.on[check_side], job, key);
    }

    alignas(Block) Cipher cipher;
};

template <u32 Place, class First, class... Others>
struct CiphersFrom<Place, First, Others...> {
    using Rest = CiphersFrom<Place + 1, Others...>;
    /// The cipher that encrypts CBC.
    using Chained = LeadingCipher<First>;
    /// The others have only XTS, since each mode costs code and compile time.
    static constexpr bool has_every_mode = Place == 0;

    union Schedules {
        typename Chained::Schedules first;
        typename Rest::Schedules rest;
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
        first.cipher.fill(thread, threads);
        if constexpr (sizeof...(Others) != 0) {
            rest.fill(thread, threads);
        }
    }

    template <class Team>
    GPUCRYPT_TEAM void expand(Schedules& schedules, const Job& job, const u8* key) const {
        if constexpr (sizeof...(Others) != 0) {
            if (job.cipher != CipherId{Place}) {
                return rest.template expand<Team>(schedules.rest, job, key);
            }
        }
        first.template expand<Team>(schedules.first, job, key);
    }

    template <class Team>
    GPUCRYPT_TEAM void crypt(const Schedules& schedules, const TileWork& work) const {
        if constexpr (sizeof...(Others) != 0) {
            if (work.job.cipher != CipherId{Place}) {
                return rest.template crypt<Team>(schedules.rest, work);
            }
        }
        if constexpr (has_every_mode) {
            crypt_tile<CipherId{Place}, Team>(first.cipher, schedules.first, work);
        } else {
            walk_tile<Op::xts_encrypt, CipherId{Place}, Team>(first.cipher, schedules.first, work);
        }
    }

    Chained first;
    Rest rest;
};

template <class... Ciphers>
using CipherList = CiphersFrom<0, Ciphers...>;

}  // namespace gpucrypt
