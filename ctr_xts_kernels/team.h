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

template <class Team>
GPUCRYPT_TEAM Block shuffle_block(const Block& block, u32 from) {
    return {{Team::shuffle(block.w[0], from), Team::shuffle(block.w[1], from),
             Team::shuffle(block.w[2], from), Team::shuffle(block.w[3], from)}};
}

/// The XOR of every lane's value.
template <class Team>
GPUCRYPT_TEAM u64 xor_of_lanes(u64 value) {
    GPUCRYPT_UNROLL
    for (u32 distance = 1; distance < Team::size; distance *= 2) {
        const u32 from = Team::rank() ^ distance;
        value ^= u64{Team::shuffle(value >> 32, from)} << 32 | Team::shuffle(value, from);
    }
    return value;
}

}  // namespace gpucrypt
