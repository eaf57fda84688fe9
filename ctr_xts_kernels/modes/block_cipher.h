// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the modes need of a block cipher. An object of the type holds its tables, in shared memory.
// No function's time may depend on a key or on data. `key_bytes` is the length of one key.
#pragma once

#include "ctr_xts_kernels/op.h"
#include "ctr_xts_kernels/sides.h"

namespace gpucrypt {

/// One key in shared memory, as little-endian words, with zeros after its end.
struct KeyWords {
    Block low;
    Block high;
};

/// Each side has a `Schedule` for each key, with its own note of that key's length. A function
/// reads only its side's tables, and shares out work by the ranks of that side.
template <class Cipher, class Team>
concept BlockCipher = LaneTeam<Team> &&
    requires(Cipher& empty, const Cipher& cipher, Side side, typename Cipher::Schedule& schedule,
             KeyWords& key, const Block& block, u32 key_bytes, u32 thread) {
    { Cipher::takes_key(key_bytes) } -> std::same_as<bool>;
    // Each of so many threads fills its part of the tables.
    empty.fill(thread, 1U);
    // For both directions. It may change `key`.
    cipher.template expand<Team>(side, schedule, key, key_bytes);
    // One block for each lane; `true` decrypts. Lanes may call it by themselves.
    { cipher.template crypt<Team, true>(side, schedule, block) } -> std::same_as<Block>;
};

}  // namespace gpucrypt
