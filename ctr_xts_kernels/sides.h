// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Every block goes through the cipher twice. The work side makes the result. The check side takes
// that back through the inverse, and sums both the result and what comes back, which the caller
// compares with its input.
//
// A fault that both sides shared could undo itself. So each has its own round keys, tables and
// tweaks, and what one does in lane N the other does in lane 31 - N.
#pragma once

#include "crypto_provider/arena/checksum.h"
#include "ctr_xts_kernels/team.h"

namespace gpucrypt {

enum Side : u32 { work_side, check_side, sides };

/// The lane in which a side has this rank, and also the rank that this lane has there.
template <class Team>
GPUCRYPT_TEAM u32 mirrored(Side side, u32 rank) {
    return rank ^ side * (Team::size - 1);
}

template <class Team>
GPUCRYPT_TEAM u32 rank_on(Side side) {
    return mirrored<Team>(side, Team::rank());
}

/// Each lane gets the block of the lane that has its rank on the other side.
template <class Team>
GPUCRYPT_TEAM Block cross_over(const Block& block) {
    return shuffle_block<Team>(block, rank_on<Team>(check_side));
}

/// A table for each side. Each is filled from its own source, since device memory can fail.
template <class Table>
struct BothSides {
    Table on[sides];
};

template <class Table>
constexpr BothSides<Table> on_both_sides(const Table& table) {
    return {{table, table}};
}

/// A row's checksums, as checksum.h defines them.
struct alignas(Block) Sums {
    u64 input;
    u64 result;
};

GPUCRYPT_INLINE u64 half_of(const Block& block, u32 half) {
    return u64{block.w[2 * half + 1]} << 32 | block.w[2 * half];
}

GPUCRYPT_INLINE u64 term_of(const Block& block, u64 seed, u32 place) {
    return gpucrypt_term(seed, place, half_of(block, 0), half_of(block, 1));
}

}  // namespace gpucrypt
