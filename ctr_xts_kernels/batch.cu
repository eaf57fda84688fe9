// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <algorithm>
#include <vector>

#include "ctr_xts_kernels/batch.h"
#include "ctr_xts_kernels/erase.h"
#include "ctr_xts_kernels/modes/chain.h"
#include "ctr_xts_kernels/policies.h"

namespace gpucrypt {
namespace {

template <class Policy>
struct BatchMemory {
    using Ciphers = typename Policy::Ciphers;

    Ciphers ciphers;
    struct {
        typename Ciphers::Schedule schedules[Policy::warps];
        ChainSpace<WarpTeam, typename Ciphers::Chained> chains[Policy::chain_warps];
    } secrets;
};

template <class Policy>
__device__ __forceinline__ void run_chains(BatchMemory<Policy>& memory, u32 warp, const Job* jobs,
                                           u32 count) {
    const u32 stride = gridDim.x * Policy::chain_warps * WarpTeam::size;
    auto& space = memory.secrets.chains[warp];
    for (u32 first = (warp * gridDim.x + blockIdx.x) * WarpTeam::size; first < count;
         first += stride) {
        Chain chain;
        if (const u32 own = first + WarpTeam::rank(); own < count) {
            space.load_key(memory.ciphers.first, jobs[own]);
            chain = Chain::of(jobs[own]);
        }
        while (WarpTeam::ballot(chain.blocks != 0) != 0) {
            space.advance(memory.ciphers.first, chain);
        }
    }
}

template <class Policy>
__device__ __forceinline__ void run_block(const BatchPlan& plan) {
    extern __shared__ Block shared[];
    auto& memory = *reinterpret_cast<BatchMemory<Policy>*>(shared);
    memory.ciphers.fill(threadIdx.x, blockDim.x);
    __syncthreads();

    const u32 warp = WarpTeam::shuffle(threadIdx.x / WarpTeam::size, 0);
    if (warp < Policy::chain_warps) {
        run_chains(memory, warp, plan.jobs, plan.chain_count);
    }
    auto& schedule = memory.secrets.schedules[warp];
    const Job* keyed = nullptr;
    const u32 stride = gridDim.x * Policy::warps;
    for (u32 i = warp * gridDim.x + blockIdx.x; i < plan.tile_count; i += stride) {
        const PlacedTile placed = plan.tiles[i];
        const Job* first = plan.jobs + placed.first_job;
        const bool loaded = keyed != nullptr && keyed->cipher == first->cipher &&
                            keyed->key == first->key && keyed->key_bytes == first->key_bytes &&
                            is_xts(keyed->op) == is_xts(first->op);
        if (!loaded && first->op != Op::copy) {
            memory.ciphers.template expand<WarpTeam>(schedule, *first);
            keyed = first;
        }
        memory.ciphers.template crypt<WarpTeam>(schedule, first, placed.tile);
    }
    erase<Policy>(memory.secrets);
}

template <class Policy>
__global__ void __launch_bounds__(threads_per_block<Policy>, 1) batch_kernel(BatchPlan plan) {
    if constexpr (is_compiled<Policy>) {
        run_block<Policy>(plan);
    }
}

template <class Policy>
Variant<BatchPlan> variant() {
    return {batch_kernel<Policy>, threads_per_block<Policy>, sizeof(BatchMemory<Policy>)};
}

static_assert(sizeof(BatchMemory<CompactPolicy>) <= least_shared_memory);

void validate(const Job& job) {
    const auto address = [](const u8* pointer) { return reinterpret_cast<u64>(pointer); };
    if (static_cast<u32>(job.op) >= op_count || !valid_length(job.op, job.length)) {
        throw std::invalid_argument("a job's length does not suit its mode, or is over 256 KiB");
    }
    if (!valid_key_bytes(job.cipher, job.op, job.key_bytes) ||
        address(job.key) % sizeof(u64) != 0) {
        throw std::invalid_argument("a job's key has a bad length, or is not aligned to 8 bytes");
    }
    if (!valid_placement(address(job.src), address(job.dst), job.length)) {
        throw std::invalid_argument("a job's buffers overlap, or are not aligned to 16 bytes");
    }
}

/// Large tiles share the cost of starting tweaks; small ones keep every warp busy.
std::vector<PlacedTile> plan_tiles(std::span<const Job> jobs, u32 first, u32 warps) {
    u64 bytes = 0;
    for (const Job& job : jobs.subspan(first)) {
        bytes += job.length;
    }
    const auto tile_bytes = static_cast<u32>(std::clamp<u64>(bytes / warps / 8, 4096, 65536));

    std::vector<PlacedTile> tiles;
    while (first < jobs.size()) {
        const Job& job = jobs[first];
        const u32 most = std::min(WarpTeam::size, tile_bytes / job.length);
        u32 count = 1;
        while (count < most && first + count < jobs.size() &&
               can_share_tile(job, jobs[first + count])) {
            ++count;
        }
        const u32 parts = job.op == Op::cbc_decrypt ? 1 : divide_up(job.length, tile_bytes);
        for (u32 part = 0; part < parts; ++part) {
            tiles.push_back({first, {count, part, parts}});
        }
        first += count;
    }
    return tiles;
}

}  // namespace

Batch::Batch(std::span<const Job> jobs, bool compact)
    : variant_(choose(variant<WidePolicy>(), variant<CompactPolicy>(), compact)),
      blocks_(cuda::attribute(cudaDevAttrMultiProcessorCount)) {
    std::ranges::for_each(jobs, validate);

    std::vector<Job> sorted(jobs.begin(), jobs.end());
    const auto chains_end = std::stable_partition(
        sorted.begin(), sorted.end(), [](const Job& job) { return job.op == Op::cbc_encrypt; });
    const auto chains = static_cast<u32>(chains_end - sorted.begin());
    const auto tiles = plan_tiles(sorted, chains, blocks_ * variant_.threads / WarpTeam::size);
    jobs_ = cuda::upload<Job>(sorted);
    tiles_ = cuda::upload<PlacedTile>(tiles);
    plan_ = {jobs_.get(), tiles_.get(), chains, static_cast<u32>(tiles.size())};
}

void Batch::launch(cudaStream_t stream) const {
    variant_.kernel<<<blocks_, variant_.threads, variant_.shared_bytes, stream>>>(plan_);
    cuda::check(cudaGetLastError(), "launch a batch");
}

}  // namespace gpucrypt
