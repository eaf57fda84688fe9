// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "ctr_xts_kernels/erase.h"
#include "ctr_xts_kernels/policies.h"
#include "gpu_worker/resident/chainer.h"
#include "gpu_worker/resident/crypter.h"
#include "gpu_worker/resident/dispatcher.h"
#include "gpu_worker/resident/kernel.h"
#include "gpu_worker/resident/supervisor.h"

namespace gpucrypt::resident {
namespace {

enum Warp : u32 { dispatcher_warp, completer_warp, supervisor_warp, first_chainer };

template <class Policy>
constexpr u32 first_crypter = first_chainer + Policy::chain_warps;
template <class Policy>
constexpr u32 crypters = Policy::warps - first_crypter<Policy>;

template <class Policy>
struct BlockMemory {
    using Ciphers = typename Policy::Ciphers;

    Ciphers ciphers;
    Queues<Policy> queues;
    typename Dispatcher<WarpTeam, Policy>::Stage stage;
    struct {
        HeldKey<Ciphers> keys[crypters<Policy>];
        ChainSpace<WarpTeam, typename Ciphers::Chained> chains[Policy::chain_warps];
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
    Queues<Policy>& queues = memory.queues;
    if (threadIdx.x == 0) {
        queues.counters = {launch.progress[ring.index]};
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
        play(Chainer<WarpTeam, typename Ciphers::Chained>(ring, queues.counters,
                                                          memory.ciphers.first, space),
             2000);
    } else {
        const u32 number = warp - first_crypter<Policy>;
        auto& key = memory.secrets.keys[number];
        play(Crypter<WarpTeam, Policy>(queues, memory.ciphers, key, number), 20);
    }

    erase<Policy>(memory.secrets);
    if (threadIdx.x == 0) {
        launch.progress[ring.index] = queues.counters.progress;
    }
}

template <class Policy>
__global__ void __launch_bounds__(threads_per_block<Policy>, 1)
    resident_kernel(const __grid_constant__ Launch launch) {
    if constexpr (is_compiled<Policy>) {
        run_block<Policy>(launch);
    }
}

template <class Policy>
Variant<Launch> variant() {
    return {resident_kernel<Policy>, threads_per_block<Policy>, sizeof(BlockMemory<Policy>)};
}

static_assert(sizeof(BlockMemory<CompactPolicy>) <= least_shared_memory);
static_assert(sizeof(BlockMemory<WidePolicy>) <= 227 * 1024);
static_assert(crypters<WidePolicy> <= max_crypters);

}  // namespace

Kernel::Kernel(bool compact)
    : variant_(choose(variant<WidePolicy>(), variant<CompactPolicy>(), compact)) {}

void Kernel::launch(const Launch& launch, cudaStream_t stream) const {
    variant_
        .kernel<<<launch.geometry.ring_count, variant_.threads, variant_.shared_bytes, stream>>>(
            launch);
    cuda::check(cudaGetLastError(), "launch the resident kernel");
}

}  // namespace gpucrypt::resident
