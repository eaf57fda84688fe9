// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Each thread block has one warp, and does trials one after another.
#include "ctr_xts_kernels/cuda_support.h"
#include "tests/faults/flip_trial.h"

namespace gpucrypt::test {
namespace {

using Trial = FlipTrial<WarpTeam>;

GPUCRYPT_TEAM Trial& own_trial() {
    extern __shared__ Block shared[];
    return *reinterpret_cast<Trial*>(shared);
}

__global__ void flip_kernel(const FlipCase* given, const Flip* flips, u32 count, FlipCase* cells,
                            FlipOutcome* outcomes) {
    own_trial().fill(threadIdx.x, blockDim.x);
    for (u32 i = blockIdx.x; i < count; i += gridDim.x) {
        WarpTeam::sync();
        own_trial().run(*given, cells[blockIdx.x], flips[i], outcomes[i]);
    }
}

}  // namespace

GPUCRYPT_TEAM void note_side(Side side) {
    const u32 lanes = __activemask();
    own_trial().note_side(side);
    __syncwarp(lanes);
}

std::vector<FlipOutcome> flip_on_gpu(const FlipCase& given, std::span<const Flip> flips) {
    constexpr u32 blocks = 512;
    const auto one_case = cuda::upload<FlipCase>({&given, 1});
    const auto all_flips = cuda::upload(flips);
    const auto cells = cuda::device_array<FlipCase>(blocks);
    const auto found = cuda::device_array<FlipOutcome>(flips.size());
    cuda::check(cudaFuncSetAttribute(flip_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     sizeof(Trial)),
                "give the trials their shared memory");
    flip_kernel<<<blocks, WarpTeam::size, sizeof(Trial)>>>(one_case.get(), all_flips.get(),
                                                           flips.size(), cells.get(), found.get());
    cuda::check(cudaGetLastError(), "launch the trials");
    std::vector<FlipOutcome> outcomes(flips.size());
    cuda::check(cudaMemcpy(outcomes.data(), found.get(), std::span(outcomes).size_bytes(),
                           cudaMemcpyDeviceToHost),
                "run the trials");
    return outcomes;
}

}  // namespace gpucrypt::test
