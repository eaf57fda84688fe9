// SPDX-License-Identifier: GPL-2.0-only OR MIT
// AES, as modes/block_cipher.h describes a cipher.
#pragma once

#include "ctr_xts_kernels/ciphers/aes/schedule.h"

namespace gpucrypt::aes {

template <TableLayout Tables>
class Cipher {
public:
    using Schedule = aes::Schedule;

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) {
        return bytes == 16 || bytes == 24 || bytes == 32;
    }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) { tables_.fill(thread, threads); }

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, const Job& job, const u8* key) const {
        schedule.template load<Team>(side, tables_, job, key);
    }

    template <class Team, bool Inverse, u32 Count>
    GPUCRYPT_TEAM void crypt(Side side, const Schedule& schedule, Block (&blocks)[Count]) const {
        const RoundKeys keys{Inverse ? schedule.inverse : schedule.forward,
                             rounds_for(schedule.key_bytes)};
        cipher<Inverse>(tables_, table_lane<Team>(side), keys, blocks);
    }

    template <class Team>
    [[nodiscard]] GPUCRYPT_TEAM Block encrypt_tweak(Side side, const Schedule& schedule,
                                                    const Block& iv,
                                                    bool same_in_every_lane) const {
        const RoundKeys keys{schedule.tweak, rounds_for(schedule.key_bytes)};
        return same_in_every_lane ? encrypt_together<Team>(side, tables_, keys, iv)
                                  : cipher_one<false>(tables_, table_lane<Team>(side), keys, iv);
    }

private:
    Tables tables_;
};

}  // namespace gpucrypt::aes
