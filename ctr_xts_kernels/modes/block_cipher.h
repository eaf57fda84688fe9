// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the modes need of a block cipher. An object of the type holds its tables, in shared memory.
// No function's time may depend on a key or on data. `key_bytes` is the length of one key.
#pragma once

#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/sides.h"

namespace gpucrypt {

/// A team shares one key's `Schedule` for each side, which has that side's own note of the key's
/// length. A function reads only its side's tables, and shares out work by the ranks of that side.
template <class Cipher, class Team>
concept BlockCipher = LaneTeam<Team> &&
    requires(Cipher& empty, const Cipher& cipher, Side side, typename Cipher::Schedule& schedule,
             const Job& job, const u8* key, Block (&blocks)[1], u32 key_bytes, u32 thread,
             bool same_in_every_lane) {
    { Cipher::takes_key(key_bytes) } -> std::same_as<bool>;
    // Each of so many threads fills its part of the tables.
    empty.fill(thread, 1U);
    // Both directions of the job's key, and for XTS its tweak key too, from an aligned copy.
    cipher.template expand<Team>(side, schedule, job, key);
    // Any number of blocks for each lane; `true` decrypts. Lanes may call it by themselves.
    cipher.template crypt<Team, true>(side, schedule, blocks);
    {
        cipher.template encrypt_tweak<Team>(side, schedule, job.iv, same_in_every_lane)
        } -> std::same_as<Block>;
};

}  // namespace gpucrypt
