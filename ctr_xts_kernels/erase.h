// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The end of a thread block.
#pragma once

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

/// Of the running block's shared memory, the bytes from `start` on.
__device__ __forceinline__ u32 shared_bytes_from(const void* start) {
    extern __shared__ Block shared[];
    u32 size;
    asm("mov.u32 %0, %dynamic_smem_size;" : "=r"(size));
    return size - (static_cast<const u8*>(start) - reinterpret_cast<const u8*>(shared));
}

/// Clears the block's keys and data, which end its shared memory. Every thread calls it last.
template <u32 Registers, class Secrets>
__device__ __forceinline__ void erase(Secrets& secrets) {
    auto* words = reinterpret_cast<volatile u32*>(&secrets);
    __syncthreads();
    for (u32 i = threadIdx.x; i < shared_bytes_from(&secrets) / sizeof(u32); i += blockDim.x) {
        words[i] = 0;
    }
    // CUDA cannot name registers. Loading this many zeros at once overwrites nearly all of them.
    constexpr u32 count = Registers;
    u32 zeros[count];
#pragma unroll count
    for (u32 i = 0; i < count; ++i) {
        zeros[i] = words[threadIdx.x];
    }
#pragma unroll count
    for (u32 i = 0; i < count; ++i) {
        words[threadIdx.x] = zeros[i];
    }
}

}  // namespace gpucrypt
