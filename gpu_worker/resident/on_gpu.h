// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Runs a launch on a GPU: gives each warp of a block its role.
#pragma once

#include "ctr_xts_kernels/erase.h"
#include "ctr_xts_kernels/policies.h"
#include "ctr_xts_kernels/variant.h"
#include "gpu_worker/resident/chainer.h"
#include "gpu_worker/resident/crypter.h"
#include "gpu_worker/resident/dispatcher.h"
#include "gpu_worker/resident/supervisor.h"

namespace gpucrypt::resident {

enum Warp : u32 { dispatcher_warp, completer_warp, supervisor_warp, first_chainer };

template <class Policy>
constexpr u32 first_crypter = first_chainer + Policy::chain_warps;
template <class Policy>
constexpr u32 crypters = Policy::warps - first_crypter<Policy>;

template <class Policy>
struct BlockMemory {
    using Ciphers = typename Policy::Ciphers;
    using Chains = ChainSpace<WarpTeam, typename Ciphers::Chained>;

    Ciphers ciphers;
    typename Dispatcher<WarpTeam, Policy>::Stage stage;
    struct {
        Queues<Policy> queues;  ///< Its sums are of plaintext.
        KeyCache<Policy> cache;
        Chains chains[Policy::chain_warps];  ///< Last, since a GPU may lack room for some.
    } secrets;
};

/// An idle warp naps, to leave the shared-memory pipeline to those that work.
template <class Role>
__device__ __forceinline__ void play(Role role, u32 nap_ns) {
    for (Step step = Step::worked; step != Step::finished; step = role.step()) {
        if (step == Step::idle && nap_ns != 0) {
            __nanosleep(nap_ns);
        }
    }
}

template <class Policy>
__device__ __forceinline__ void run_block(const Launch& launch) {
    using Ciphers = typename Policy::Ciphers;
    extern __shared__ Block shared[];
    auto& memory = *reinterpret_cast<BlockMemory<Policy>*>(shared);
    const RingView ring{launch, blockIdx.x};
    Queues<Policy>& queues = memory.secrets.queues;
    if (threadIdx.x == 0) {
        queues.counters = {launch.progress[ring.block]};
        memory.secrets.cache.directory = {};
    }
    memory.ciphers.fill(threadIdx.x, blockDim.x);
    __syncthreads();

    const u32 warp = WarpTeam::shuffle(threadIdx.x / WarpTeam::size, 0);
    if (warp == dispatcher_warp) {
        play(Dispatcher<WarpTeam, Policy>(ring, queues, memory.stage, crypters<Policy>), 0);
    } else if (warp == completer_warp) {
        play(Completer<WarpTeam, Policy>(ring, queues), 0);
    } else if (warp == supervisor_warp) {
        play(Supervisor<WarpTeam>(ring, queues.counters), 8000);
    } else if (warp < first_crypter<Policy>) {
        auto& space = memory.secrets.chains[warp - first_chainer];
        if (shared_bytes_from(memory.secrets.chains) >= (warp - first_chainer + 1) * sizeof space) {
            play(Chainer<WarpTeam, typename Ciphers::Chained>(ring, queues.counters,
                                                              memory.ciphers.first, space),
                 2000);
        }
    } else {
        const u32 number = warp - first_crypter<Policy>;
        play(Crypter<WarpTeam, Policy>(queues, memory.ciphers, memory.secrets.cache, number), 20);
    }

    __syncthreads();
    if (threadIdx.x == 0) {
        launch.progress[ring.block] = queues.counters.progress;
    }
    erase<Policy>(memory.secrets);
}

template <class Policy>
__global__ void __launch_bounds__(launch_bound<Policy>, 1)
    resident_kernel(const __grid_constant__ Launch launch) {
    if constexpr (is_compiled<Policy>) {
        run_block<Policy>(launch);
    }
}

template <class Policy>
Variant<Launch> variant() {
    static_assert(crypters<Policy> <= max_crypters && crypters<Policy> <= Policy::cached_keys);
    // Turing has room for two chainers.
    constexpr auto spare = (Policy::chain_warps - 2) * sizeof(typename BlockMemory<Policy>::Chains);
    static_assert(Policy::wide || sizeof(BlockMemory<Policy>) - spare <= least_shared_memory);
    return {resident_kernel<Policy>, threads_per_block<Policy>, sizeof(BlockMemory<Policy>)};
}

}  // namespace gpucrypt::resident
