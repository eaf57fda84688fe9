// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the modes need of a block cipher. An object of the type holds its tables, in shared memory.
// No function's time may depend on a key or on data. `key_bytes` is the length of one key.
#pragma once

#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/team.h"

namespace gpucrypt {

/// For the modes whose blocks are independent. A team shares one key's `Schedule`.
template <class Cipher, class Team>
concept BlockCipher = LaneTeam<Team> &&
    requires(Cipher& empty, const Cipher& cipher, typename Cipher::Schedule& schedule,
             const Job& job, Block (&blocks)[1], u32 key_bytes, u32 thread,
             bool same_in_every_lane) {
    { Cipher::takes_key(key_bytes) } -> std::same_as<bool>;
    // Each of so many threads fills its part of the tables.
    empty.fill(thread, 1U);
    // Both directions of the job's key, and for XTS its tweak key too.
    cipher.template expand<Team>(schedule, job);
    // Any number of blocks for each lane; `true` decrypts.
    cipher.template crypt<Team, true>(schedule, key_bytes, blocks);
    {
        cipher.template encrypt_tweak<Team>(schedule, key_bytes, job.iv, same_in_every_lane)
        } -> std::same_as<Block>;
};

/// For CBC encryption, where each lane has a key of its own in the team's `LaneKeys`.
template <class Cipher, class Team>
concept ChainCipher = LaneTeam<Team> &&
    requires(const Cipher& cipher, typename Cipher::template LaneKeys<Team>& keys, const Job& job,
             u32 key_bytes) {
    cipher.template expand_in_lane<Team>(keys, job);
    { cipher.template encrypt_in_lane<Team>(keys, key_bytes, job.iv) } -> std::same_as<Block>;
};

}  // namespace gpucrypt
