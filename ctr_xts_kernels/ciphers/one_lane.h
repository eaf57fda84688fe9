// SPDX-License-Identifier: GPL-2.0-only OR MIT
// For ciphers whose key one lane expands by itself.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"

namespace gpucrypt {

/// Makes a BlockCipher of a `Core`, which has `RoundKeys` that serve both directions, `takes_key`,
/// `fill`, `expand` and `crypt`.
template <class Core>
class OneLaneCipher {
public:
    using Schedule = typename Core::RoundKeys;

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) { return Core::takes_key(bytes); }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        cores_[work_side].fill(work_side, thread, threads);
        cores_[check_side].fill(check_side, thread, threads);
    }

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, KeyWords& key, u32 key_bytes) const {
        if (rank_on<Team>(side) == 0) {
            cores_[side].expand(schedule, key, key_bytes);
        }
    }

    template <class Team, bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(Side side, const Schedule& schedule,
                                            const Block& block) const {
        return cores_[side].template crypt<Inverse>(schedule, block);
    }

private:
    Core cores_[sides];
};

}  // namespace gpucrypt
