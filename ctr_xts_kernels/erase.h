// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The end of a thread block.
#pragma once

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

/// Clears the block's keys and data. Every thread calls it last.
template <class Policy, class Secrets>
__device__ __forceinline__ void erase(Secrets& secrets) {
    auto* words = reinterpret_cast<volatile u32*>(&secrets);
    __syncthreads();
    for (u32 i = threadIdx.x; i < sizeof secrets / sizeof(u32); i += blockDim.x) {
        words[i] = 0;
    }
    __syncthreads();
    // CUDA cannot name registers. Holding this many zeros at once overwrites nearly all of them.
    constexpr u32 count = Policy::erased_registers;
    u32 zeros[count];
#pragma unroll count
    for (u32 i = 0; i < count; ++i) {
        zeros[i] = words[0];
    }
    __syncthreads();
#pragma unroll count
    for (u32 i = 0; i < count; ++i) {
        words[threadIdx.x] = zeros[i];
    }
}

}  // namespace gpucrypt
