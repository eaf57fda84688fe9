// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The two keys of an XTS job, and a cipher that treats both alike.
#pragma once

#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/sides.h"

namespace gpucrypt {

/// A key in shared memory, as little-endian words, with zeros after its end.
struct KeyWords {
    Block low;
    Block high;
};

enum KeyRole : u32 { data_key, tweak_key, key_roles };

/// Copies the job's keys, which may have any length up to 32 bytes.
template <class Team>
GPUCRYPT_TEAM void stage_keys(Side side, KeyWords (&keys)[key_roles], const Job& job,
                              const u8* key) {
    const u32 length = job.key_bytes / key_roles;
    for (u32 i = rank_on<Team>(side); i < sizeof(KeyWords); i += Team::size) {
        reinterpret_cast<u8*>(&keys[data_key])[i] = i < length ? key[i] : 0;
        reinterpret_cast<u8*>(&keys[tweak_key])[i] = i < length ? key[length + i] : 0;
    }
    Team::sync();
}

/// Makes a BlockCipher, for XTS alone, of a `Core` that one lane can run by itself. The core has
/// `RoundKeys` that serve both directions, `takes_key`, `fill`, `expand` and `crypt`.
template <class Core>
class XtsCipher {
public:
    struct Schedule {
        typename Core::RoundKeys keys[key_roles];
        KeyWords staged[key_roles];
        u32 key_bytes;
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) { return Core::takes_key(bytes); }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        cores_[work_side].fill(work_side, thread, threads);
        cores_[check_side].fill(check_side, thread, threads);
    }

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, const Job& job, const u8* key) const {
        stage_keys<Team>(side, schedule.staged, job, key);
        for (u32 role = rank_on<Team>(side); role < key_roles; role += Team::size) {
            cores_[side].expand(schedule.keys[role], schedule.staged[role],
                                job.key_bytes / key_roles);
        }
        if (rank_on<Team>(side) == 0) {
            schedule.key_bytes = job.key_bytes / key_roles;
        }
        Team::sync();
    }

    template <class Team, bool Inverse, u32 Count>
    GPUCRYPT_TEAM void crypt(Side side, const Schedule& schedule, Block (&blocks)[Count]) const {
        cores_[side].template crypt<Inverse>(schedule.keys[data_key], schedule.key_bytes, blocks);
    }

    template <class Team>
    [[nodiscard]] GPUCRYPT_TEAM Block encrypt_tweak(Side side, const Schedule& schedule,
                                                    const Block& iv,
                                                    bool /*same_in_every_lane*/) const {
        Block blocks[1] = {iv};
        cores_[side].template crypt<false>(schedule.keys[tweak_key], schedule.key_bytes, blocks);
        return blocks[0];
    }

private:
    Core cores_[sides];
};

}  // namespace gpucrypt
