// SPDX-License-Identifier: GPL-2.0-only OR MIT
// AES, as modes/block_cipher.h describes a cipher.
#pragma once

#include "ctr_xts_kernels/ciphers/aes/schedule.h"

namespace gpucrypt::aes {

class Cipher {
public:
    using Schedule = aes::Schedule;

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) {
        return bytes == 16 || bytes == 24 || bytes == 32;
    }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) { tables_.fill(thread, threads); }

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, const KeyWords& key,
                              u32 key_bytes) const {
        schedule.load<Team>(side, tables_, key, key_bytes);
    }

    template <class Team, bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(Side side, const Schedule& schedule,
                                            const Block& block) const {
        const RoundKeys keys{Inverse ? schedule.inverse : schedule.forward,
                             rounds_for(schedule.key_bytes)};
        return cipher<Inverse>(tables_, table_lane<Team>(side), keys, block);
    }

private:
    Tables tables_;
};

}  // namespace gpucrypt::aes
