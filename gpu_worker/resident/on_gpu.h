// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Runs a launch on a GPU: gives each warp of a block its role.
#pragma once

#include "ctr_xts_kernels/erase.h"
#include "gpu_worker/resident/dispatcher.h"
#include "gpu_worker/resident/group.h"
#include "gpu_worker/resident/kernel.h"

namespace gpucrypt::resident {

/// A warp for each row, with a barrier of their own.
class GpuWarps {
public:
    using Team = WarpTeam;
    static constexpr bool spins = true;

    __device__ GpuWarps(u32 group, u32 warp) : group_(group), warp_(warp) {}

    template <class Work>
    GPUCRYPT_TEAM void each(const Work& work) {
        work(warp_, kept_);
        Team::sync();
        asm volatile("bar.sync %0, %1;"
                     :
                     : "r"(1 + group_), "n"(Team::size * cell_rows)
                     : "memory");
    }

    template <class Work>
    GPUCRYPT_TEAM void last(const Work& work) const {
        if (warp_ == cell_rows - 1) {
            work();
        }
    }

private:
    u32 group_;
    u32 warp_;
    Block kept_{};
};

template <class Ciphers>
struct BlockMemory {
    Ciphers ciphers;
    BlockSecrets<Ciphers> secrets;
};

/// With so many threads, each has 72 registers at most. The build checks that none is spilled.
template <class Ciphers>
__global__ void __launch_bounds__(threads_per_block, 1)
    resident_kernel(const __grid_constant__ Launch launch) {
    extern __shared__ Block shared[];
    auto& [ciphers, secrets] = *reinterpret_cast<BlockMemory<Ciphers>*>(shared);
    if (threadIdx.x == 0) {
        secrets.cache = {};
    }
    if (threadIdx.x < groups_per_block) {
        secrets.mailboxes[threadIdx.x] = {};
    }
    ciphers.fill(threadIdx.x, blockDim.x);
    __syncthreads();

    const u32 warp = WarpTeam::shuffle(threadIdx.x / WarpTeam::size, 0);
    if (const u32 number = warp / cell_rows; number < groups_per_block) {
        const u32 key_count = shared_bytes_from(secrets.keys) / sizeof secrets.keys[0];
        GpuWarps warps(number, warp % cell_rows);
        // Neighbouring cells go to different multiprocessors.
        const u32 own = number * gridDim.x + blockIdx.x;
        const Group<GpuWarps, Ciphers> group(
            launch, secrets.resources(launch, ciphers, key_count, own), own, number,
            secrets.groups[number], secrets.mailboxes[number], warps);
        while (group.step(warps) != Step::finished) {
        }
    } else if (warp % cell_rows == 0) {
        Signaller<WarpTeam> signaller(launch, secrets.mailboxes, groups_per_block);
        for (Step step; (step = signaller.step()) != Step::finished;) {
            // Without the nap, its polling would take issue slots from the groups.
            __nanosleep(step == Step::idle ? 100 : 0);
        }
    } else if (blockIdx.x == 0) {
        for (Dispatcher<WarpTeam> dispatcher(launch, secrets.tails);
             dispatcher.step() != Step::finished;) {
        }
    }
    erase<64>(secrets);
}

template <class Ciphers>
Kernel kernel_with() {
    // Turing has room for the keys of a cascade, and two more.
    constexpr u32 spare = (KeyCache::most_entries - 5) * sizeof(ExpandedKey<Ciphers>);
    static_assert(sizeof(BlockMemory<Ciphers>) - spare <= least_shared_memory);
    return {resident_kernel<Ciphers>, sizeof(BlockMemory<Ciphers>)};
}

}  // namespace gpucrypt::resident
