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
        TeamKey<Ciphers> key;
        ChainStage<WarpTeam> stage;
    } secrets[Policy::batch_warps];
};

template <class Ciphers>
__device__ __forceinline__ void run_chains(const Ciphers& ciphers, const TeamKey<Ciphers>& key,
                                           ChainStage<WarpTeam>& stage, const Job* jobs, Sums* sums,
                                           u32 count) {
    const u32 own = WarpTeam::rank();
    const u32 checked = rank_on<WarpTeam>(check_side);
    Chain chain = own < count ? Chain::of(jobs[own]) : Chain{};
    ChainCheck check = checked < count ? ChainCheck::of(jobs[checked]) : ChainCheck{};
    while (WarpTeam::ballot(chain.blocks != 0) != 0) {
        stage.advance(ciphers.first.cipher, key.schedules.first, key, chain, check);
    }
    if (checked < count) {
        sums[checked] = check.sums;
    }
}

template <class Policy>
__device__ __forceinline__ void run_block(const BatchPlan& plan) {
    extern __shared__ Block shared[];
    auto& memory = *reinterpret_cast<BatchMemory<Policy>*>(shared);
    memory.ciphers.fill(threadIdx.x, blockDim.x);
    __syncthreads();

    const u32 warp = WarpTeam::shuffle(threadIdx.x / WarpTeam::size, 0);
    auto& [key, stage] = memory.secrets[warp];
    const Job* keyed = nullptr;
    const u32 stride = gridDim.x * Policy::batch_warps;
    for (u32 i = warp * gridDim.x + blockIdx.x; i < plan.tile_count; i += stride) {
        const PlacedTile placed = plan.tiles[i];
        const Job* first = plan.jobs + placed.first_job;
        const bool loaded = keyed != nullptr && keyed->cipher == first->cipher &&
                            keyed->key == first->key && keyed->key_bytes == first->key_bytes &&
                            is_xts(keyed->op) == is_xts(first->op);
        if (!loaded && first->op != Op::copy) {
            key.template load<WarpTeam>(memory.ciphers, *first);
            keyed = first;
        }
        Sums* sums = plan.sums + placed.first_job;
        if (first->op == Op::cbc_encrypt) {
            run_chains(memory.ciphers, key, stage, first, sums, placed.jobs);
        } else {
            memory.ciphers.template crypt<WarpTeam>(key.schedules,
                                                    {*first, *sums, placed.tile, key.sum});
        }
    }
    erase<Policy>(memory.secrets);
}

template <class Policy>
__global__ void __launch_bounds__(launch_bound<Policy>, 1) batch_kernel(BatchPlan plan) {
    if constexpr (is_compiled<Policy>) {
        run_block<Policy>(plan);
    }
}

template <class Policy>
Variant<BatchPlan> variant() {
    return {batch_kernel<Policy>, WarpTeam::size * Policy::batch_warps,
            sizeof(BatchMemory<Policy>)};
}

static_assert(sizeof(BatchMemory<WidePolicy>) <= 227 * 1024);
static_assert(sizeof(BatchMemory<CompactPolicy>) <= least_shared_memory);

void validate(const Job& job) {
    const auto address = [](const u8* pointer) { return reinterpret_cast<u64>(pointer); };
    if (static_cast<u32>(job.op) >= op_count || !valid_length(job.op, job.length) ||
        !valid_sectors(job.op, job.length, job.sector_shift)) {
        throw std::invalid_argument("a job's length does not suit its mode, or is over 256 KiB");
    }
    if (!valid_key_bytes(job.cipher, job.op, job.key_bytes)) {
        throw std::invalid_argument("a job's key has a bad length");
    }
    if (!valid_placement(address(job.src), address(job.dst), job.length)) {
        throw std::invalid_argument("a job's buffers overlap, or are not aligned to 16 bytes");
    }
}

bool can_chain_together(const Job& a, const Job& b) {
    return a.op == b.op && a.key == b.key && a.key_bytes == b.key_bytes;
}

/// Large tiles share the cost of starting tweaks; small ones keep every warp busy.
std::vector<PlacedTile> plan_tiles(std::span<const Job> jobs, u32 warps) {
    u64 bytes = 0;
    for (const Job& job : jobs) {
        bytes += job.length;
    }
    const auto tile_bytes = static_cast<u32>(std::clamp<u64>(bytes / warps / 8, 4096, 65536));

    std::vector<PlacedTile> tiles;
    for (u32 first = 0; first < jobs.size();) {
        const Job& job = jobs[first];
        const bool chained = job.op == Op::cbc_encrypt;
        u32 count = 1;
        while (chained && count < WarpTeam::size && first + count < jobs.size() &&
               can_chain_together(job, jobs[first + count])) {
            ++count;
        }
        const u32 parts = chained ? 1 : most_parts(job, tile_bytes);
        for (u32 part = 0; part < parts; ++part) {
            tiles.push_back({first, count, {part, parts}});
        }
        first += count;
    }
    return tiles;
}

}  // namespace

Batch::Batch(std::span<const Job> jobs, bool compact)
    : variant_(choose(variant<WidePolicy>(), variant<CompactPolicy>(), compact)),
      blocks_(cuda::attribute(cudaDevAttrMultiProcessorCount)),
      count_(jobs.size()) {
    std::ranges::for_each(jobs, validate);
    const auto tiles = plan_tiles(jobs, blocks_ * variant_.threads / WarpTeam::size);
    jobs_ = cuda::upload<Job>(jobs);
    sums_ = cuda::device_array<Sums>(count_);
    tiles_ = cuda::upload<PlacedTile>(tiles);
    plan_ = {jobs_.get(), sums_.get(), tiles_.get(), static_cast<u32>(tiles.size())};
}

void Batch::launch(cudaStream_t stream) const {
    cuda::check(cudaMemsetAsync(sums_.get(), 0, sums().size_bytes(), stream), "clear the sums");
    variant_.kernel<<<blocks_, variant_.threads, variant_.shared_bytes, stream>>>(plan_);
    cuda::check(cudaGetLastError(), "launch a batch");
}

}  // namespace gpucrypt
