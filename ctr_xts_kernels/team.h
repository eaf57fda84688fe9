// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A team is the lanes that run a piece of code together: a warp on a GPU, one lane on the host.
// Every lane must make the same calls to sync, shuffle and ballot.
#pragma once

#include <atomic>
#include <concepts>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

/// `shuffle` returns the value that lane `from` gave, and `ballot` a bit for each lane's vote.
template <class Team>
concept LaneTeam = requires(u32 value, u32 from, bool vote) {
    { Team::size } -> std::convertible_to<u32>;
    { Team::rank() } -> std::same_as<u32>;
    Team::sync();
    { Team::shuffle(value, from) } -> std::same_as<u32>;
    { Team::ballot(vote) } -> std::same_as<u32>;
};

struct SoloTeam {
    static constexpr u32 size = 1;

    /// A team on the host is started with this.
    template <class Work>
    static void run(const Work& work) {
        work();
    }
    static u32 rank() { return 0; }
    static void sync() { std::atomic_signal_fence(std::memory_order_seq_cst); }
    static u32 shuffle(u32 value, u32 /*from*/) { return value; }
    static u32 ballot(bool vote) { return vote ? 1 : 0; }
};

#ifdef __CUDACC__
struct WarpTeam {
    static constexpr u32 size = 32;
    static constexpr u32 everyone = ~0U;

    static __device__ u32 rank() { return threadIdx.x % size; }
    static __device__ void sync() { __syncwarp(); }
    static __device__ u32 shuffle(u32 value, u32 from) {
        return __shfl_sync(everyone, value, from);
    }
    static __device__ u32 ballot(bool vote) { return __ballot_sync(everyone, vote); }
};

/// Code that a team runs. One translation unit compiles it for the GPU or the host, not both.
#define GPUCRYPT_TEAM __device__ __forceinline__
/// A constant that such code reads.
#define GPUCRYPT_TABLE __device__ const
#else
#define GPUCRYPT_TEAM inline
#define GPUCRYPT_TABLE inline constexpr
#endif

/// Replaces each of a lane's blocks by `change` of it.
template <u32 Count, class Change>
GPUCRYPT_TEAM void each(Block (&blocks)[Count], const Change& change) {
    GPUCRYPT_UNROLL
    for (u32 i = 0; i < Count; ++i) {
        blocks[i] = change(blocks[i]);
    }
}

template <class Team>
GPUCRYPT_TEAM Block shuffle_block(const Block& block, u32 from) {
    return {{Team::shuffle(block.w[0], from), Team::shuffle(block.w[1], from),
             Team::shuffle(block.w[2], from), Team::shuffle(block.w[3], from)}};
}

GPUCRYPT_TEAM u32 count_lanes(u32 ballot) {
#ifdef __CUDACC__
    return __popc(ballot);
#else
    return __builtin_popcount(ballot);
#endif
}

/// How many of the lanes below `rank` voted.
GPUCRYPT_TEAM u32 lanes_below(u32 ballot, u32 rank) {
    return count_lanes(ballot & ((1U << rank) - 1));
}

/// How many lanes voted before the first that did not.
GPUCRYPT_TEAM u32 leading_lanes(u32 ballot) { return count_lanes(ballot & ~(ballot + 1)); }

}  // namespace gpucrypt
