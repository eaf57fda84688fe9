// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Every block goes through the cipher twice. The work side makes the result. The check side takes
// that back through the inverse, and sums both the result and what comes back, which the caller
// compares with its input.
//
// A fault that both sides shared could undo itself. So each has its own round keys, tables and
// tweaks, and what one does in lane N the other does in lane 31 - N.
#pragma once

#include "crypto_provider/shared/checksum.h"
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

/// A table for each side. That goes for its source too, since device memory can fail.
template <class Table>
struct BothSides {
    Table on[sides];
};

template <class Table>
constexpr BothSides<Table> on_both_sides(const Table& table) {
    return {{table, table}};
}

/// The check side's own copy of a value that is the same in every lane. The compiler cannot see
/// through a shuffle, and so cannot keep both copies in one register.
template <class Team>
GPUCRYPT_TEAM u32 copy_for(Side side, u32 value) {
    return side == work_side ? value : Team::shuffle(value, Team::rank());
}

/// As checksum.h defines them, but for the descriptor's terms.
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

/// Adds the calling lane's term to a sum that other teams may be adding to.
GPUCRYPT_TEAM void add_term(u64& sum, u64 term) {
#ifdef __CUDACC__
    atomicXor(reinterpret_cast<u32*>(&sum), static_cast<u32>(term));
    atomicXor(reinterpret_cast<u32*>(&sum) + 1, static_cast<u32>(term >> 32));
#else
    sum ^= term;
#endif
}

/// The same for the terms of all lanes, which must name one sum.
template <class Team>
GPUCRYPT_TEAM void add_terms(u64& sum, u64 term) {
#ifdef __CUDACC__
    // Even lanes gather the low words, and odd lanes the high ones.
    const u32 rank = Team::rank();
    const auto low = static_cast<u32>(term);
    const auto high = static_cast<u32>(term >> 32);
    u32 word = (rank % 2 == 0 ? low : high) ^ Team::shuffle(rank % 2 == 0 ? high : low, rank ^ 1);
    GPUCRYPT_UNROLL
    for (u32 distance = 2; distance < Team::size; distance *= 2) {
        word ^= __shfl_xor_sync(Team::everyone, word, distance);
    }
    if (rank < 2) {
        atomicXor(reinterpret_cast<u32*>(&sum) + rank, word);
    }
#else
    add_term(sum, term);
#endif
}

}  // namespace gpucrypt
