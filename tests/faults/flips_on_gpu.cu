// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Each trial has a thread block of one warp.
#include "ctr_xts_kernels/cuda_support.h"
#include "tests/faults/flip_trial.h"

namespace gpucrypt::test {
namespace {

using Trial = FlipTrial<WarpTeam>;

GPUCRYPT_TEAM Trial& own_trial() {
    extern __shared__ Block shared[];
    return *reinterpret_cast<Trial*>(shared);
}

__global__ void flip_kernel(const FlipCase* given, const Flip* flips, FlipOutcome* outcomes,
                            u8* memory) {
    Trial& trial = own_trial();
    const Flip flip = flips[blockIdx.x];
    const bool in_work = given->phase == FlipCase::work;
    trial.ciphers.fill(threadIdx.x, blockDim.x);
    trial.start(*given, memory + blockIdx.x * Flipper::stride);
    trial.expand(*given, in_work ? Flip{} : flip);
    const u32 moments = trial.moments;
    trial.work(*given, in_work ? flip : Flip{});
    WarpTeam::sync();
    if (threadIdx.x == 0) {
        outcomes[blockIdx.x] = trial.outcome(*given, in_work ? trial.moments : moments);
    }
}

class CudaFlipper : public Flipper {
public:
    CudaFlipper() {
        cuda::check(cudaFuncSetAttribute(flip_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         sizeof(Trial)),
                    "give the trials their shared memory");
    }

    [[nodiscard]] u32 lanes() const override { return WarpTeam::size; }

    std::vector<FlipOutcome> run(const FlipCase& given, std::span<const Flip> flips) override {
        const auto one_case = cuda::upload<FlipCase>({&given, 1});
        const auto all_flips = cuda::upload(flips);
        const auto found = cuda::device_array<FlipOutcome>(flips.size());
        for (u32 first = 0; first < flips.size(); first += batch) {
            flip_kernel<<<min(batch, static_cast<u32>(flips.size()) - first), WarpTeam::size,
                          sizeof(Trial)>>>(one_case.get(), &all_flips[first], &found[first],
                                           memory_.get());
        }
        cuda::check(cudaGetLastError(), "launch the trials");
        std::vector<FlipOutcome> outcomes(flips.size());
        cuda::check(cudaMemcpy(outcomes.data(), found.get(), std::span(outcomes).size_bytes(),
                               cudaMemcpyDeviceToHost),
                    "run the trials");
        return outcomes;
    }

private:
    static constexpr u32 batch = 8192;

    cuda::DeviceArray<u8> memory_ = cuda::device_array<u8>(reach + batch * stride);
};

}  // namespace

GPUCRYPT_TEAM void reach_moment() { own_trial().at_moment(); }

GPUCRYPT_TEAM void spend_patience() {
    if (--own_trial().patience[WarpTeam::rank()] == 0) {
        asm volatile("exit;");
    }
}

GPUCRYPT_TEAM void* place_walker(u32 bytes) { return own_trial().place_walker(bytes); }

std::unique_ptr<Flipper> make_cuda_flipper() { return std::make_unique<CudaFlipper>(); }

}  // namespace gpucrypt::test
