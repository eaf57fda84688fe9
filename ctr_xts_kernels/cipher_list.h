// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The tables of several ciphers, and the choice among them by a CipherId.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"

namespace gpucrypt {

/// The ciphers from the CipherId `Place` on. An id past the end gets the last.
template <u32 Place, class... Ciphers>
struct CiphersFrom {
    union Schedule {};

    static GPUCRYPT_INLINE constexpr bool takes_key(CipherId /*cipher*/, u32 /*bytes*/) {
        return false;
    }
};

template <u32 Place, class First, class... Others>
struct CiphersFrom<Place, First, Others...> {
    using Rest = CiphersFrom<Place + 1, Others...>;

    union Schedule {
        typename First::Schedule first;
        typename Rest::Schedule rest;
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(CipherId cipher, u32 bytes) {
        return cipher == CipherId{Place} ? First::takes_key(bytes) : Rest::takes_key(cipher, bytes);
    }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        first.fill(thread, threads);
        if constexpr (sizeof...(Others) != 0) {
            rest.fill(thread, threads);
        }
    }

    template <class Team>
    GPUCRYPT_TEAM void expand(CipherId cipher, Side side, Schedule& schedule, KeyWords& key,
                              u32 bytes) const {
        static_assert(BlockCipher<First, Team>);
        if constexpr (sizeof...(Others) != 0) {
            if (cipher != CipherId{Place}) {
                return rest.template expand<Team>(cipher, side, schedule.rest, key, bytes);
            }
        }
        first.template expand<Team>(side, schedule.first, key, bytes);
    }

    template <class Team, bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(CipherId cipher, Side side, const Schedule& schedule,
                                            const Block& block) const {
        if constexpr (sizeof...(Others) != 0) {
            if (cipher != CipherId{Place}) {
                return rest.template crypt<Team, Inverse>(cipher, side, schedule.rest, block);
            }
        }
        return first.template crypt<Team, Inverse>(side, schedule.first, block);
    }

    alignas(Block) First first;
    Rest rest;
};

template <class... Ciphers>
using CipherList = CiphersFrom<0, Ciphers...>;

}  // namespace gpucrypt
