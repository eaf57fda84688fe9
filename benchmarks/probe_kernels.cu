// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/probe_kernels.h"
#include "ctr_xts_kernels/cuda_support.h"
#include "gpu_worker/resident/atomics.h"

namespace gpucrypt::bench {
namespace {

using resident::InSystem;
namespace order = resident::order;

__global__ void echo(Mailbox* mailbox, u32 rounds) {
    const u64 deadline = resident::now_ns() + 5'000'000'000;
    u8* own = reinterpret_cast<u8*>(mailbox->words) + threadIdx.x * block_bytes;
    for (u32 round = 1; round <= rounds; ++round) {
        while (threadIdx.x == 0 &&
               InSystem<u32>(mailbox->asked).load(order::memory_order_acquire) != round &&
               resident::now_ns() < deadline) {
        }
        __syncthreads();
        const Block in = load_block(own);
        store_block(own, {{in.w[0] + 1, in.w[1] + 1, in.w[2] + 1, in.w[3] + 1}});
        __syncthreads();
        if (threadIdx.x == 0) {
            InSystem<u32>(mailbox->answered).store(round, order::memory_order_release);
        }
    }
}

__global__ void arithmetic(float* sink) {
    auto value = static_cast<float>(threadIdx.x);
    for (u32 i = 0; i < 1 << 17; ++i) {
        value = value * 0.999F + 0.5F;
    }
    if (value < 0) {
        *sink = value;
    }
}

}  // namespace

void launch_echo(Mailbox* mailbox, u32 rounds) {
    echo<<<1, sizeof mailbox->words / block_bytes>>>(mailbox, rounds);
    cuda::check(cudaGetLastError(), "launch a probe");
}

void launch_arithmetic(float* sink, u32 multiprocessors) {
    arithmetic<<<8 * multiprocessors, 256>>>(sink);
    cuda::check(cudaGetLastError(), "launch a probe");
}

}  // namespace gpucrypt::bench
