// SPDX-License-Identifier: GPL-2.0-only OR MIT
// AES, as modes/block_cipher.h describes a cipher.
#pragma once

#include "ctr_xts_kernels/ciphers/aes/schedule.h"

namespace gpucrypt::aes {

template <TableLayout Tables>
class Cipher {
public:
    using Schedule = aes::Schedule;
    template <class Team>
    struct LaneKeys {
        Block rounds[max_rounds + 1][Team::size];
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) {
        return bytes == 16 || bytes == 24 || bytes == 32;
    }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) { tables_.fill(thread, threads); }

    template <class Team>
    GPUCRYPT_TEAM void expand(Schedule& schedule, const Job& job) const {
        schedule.template load<Team>(tables_, job);
    }

    template <class Team, bool Inverse, u32 Count>
    GPUCRYPT_TEAM void crypt(const Schedule& schedule, u32 key_bytes,
                             Block (&blocks)[Count]) const {
        const RoundKeys keys{Inverse ? schedule.inverse : schedule.forward, 1,
                             rounds_for(key_bytes)};
        cipher<Inverse>(tables_, Team::rank(), keys, blocks);
    }

    template <class Team>
    [[nodiscard]] GPUCRYPT_TEAM Block encrypt_tweak(const Schedule& schedule, u32 key_bytes,
                                                    const Block& iv,
                                                    bool same_in_every_lane) const {
        const RoundKeys keys{schedule.tweak, 1, rounds_for(key_bytes)};
        return same_in_every_lane ? encrypt_together<Team>(tables_, keys, iv)
                                  : cipher_one<false>(tables_, Team::rank(), keys, iv);
    }

    template <class Team>
    GPUCRYPT_TEAM void expand_in_lane(LaneKeys<Team>& keys, const Job& job) const {
        expand_key(tables_, Team::rank(), job.key, job.key_bytes, &keys.rounds[0][Team::rank()],
                   Team::size);
    }

    template <class Team>
    [[nodiscard]] GPUCRYPT_TEAM Block encrypt_in_lane(const LaneKeys<Team>& keys, u32 key_bytes,
                                                      const Block& block) const {
        const RoundKeys own{&keys.rounds[0][Team::rank()], Team::size, rounds_for(key_bytes)};
        return cipher_one<false>(tables_, Team::rank(), own, block);
    }

private:
    Tables tables_;
};

}  // namespace gpucrypt::aes
