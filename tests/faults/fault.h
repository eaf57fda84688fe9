// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A fault inside an engine.
#pragma once

#include <random>

#include "ctr_xts_kernels/modes/block_cipher.h"

namespace gpucrypt::test {

struct Fault {
    enum Kind : u32 {
        none,
        // One bit flips once, in one warp.
        staged_key,
        round_key,
        table,
        tweak,  ///< Or in a mode without one, the first block.
        /// The work side leaves out the cipher, from one lane on.
        skipped_rounds,
        // A lane is always wrong, in a way that its own inverse would undo.
        lane_cipher,
        lane_key,
        /// Every lane is wrong in that way. Only a comparison with the CPU can tell.
        all_lanes,
    };

    Kind kind = none;
    u32 side = 0;
    u32 lane = 0;
    u32 bit = 0;  ///< Modulo the size of what it hits.
    u32 strikes_left = 1;
    KeyWords other_key{{{1}}, {}};

    /// The lanes at the ends of a warp do more than the others, and are chosen more often.
    static Fault random(Kind kind, u32 lanes, std::mt19937_64& dice) {
        const u32 choices[] = {0, lanes - 1, static_cast<u32>(dice() % lanes)};
        return {kind, static_cast<u32>(dice() % 2), choices[dice() % 3], static_cast<u32>(dice())};
    }
};

}  // namespace gpucrypt::test
