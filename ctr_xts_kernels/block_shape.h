// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the kernels have in common: a thread block's size, and its end.
#pragma once

#include "ctr_xts_kernels/tables.h"

namespace gpucrypt::aes {

template <class Tables>
inline constexpr bool is_wide = sizeof(Tables) == sizeof(WideTables);

/// Few enough that no register, and so no key, is spilled to memory. The build checks that.
template <class Tables>
inline constexpr u32 warps_per_block = is_wide<Tables> ? 20 : 12;
template <class Tables>
inline constexpr u32 threads_per_block = 32 * warps_per_block<Tables>;

/// How many warps encrypt CBC. Each needs 12 KiB, and small GPUs have 64 KiB in all.
template <class Tables>
inline constexpr u32 chain_warps = is_wide<Tables> ? 4 : 1;

#ifdef __CUDACC__
/// Clears the block's keys and data. Every thread calls it last.
template <class Tables, class Secrets>
__device__ __forceinline__ void erase(Secrets& secrets) {
    auto* words = reinterpret_cast<volatile u32*>(&secrets);
    __syncthreads();
    for (u32 i = threadIdx.x; i < sizeof secrets / sizeof(u32); i += blockDim.x) {
        words[i] = 0;
    }
    __syncthreads();
    // CUDA cannot name registers. Holding this many zeros at once overwrites nearly all of them.
    constexpr u32 count = is_wide<Tables> ? 88 : 160;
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
#endif

}  // namespace gpucrypt::aes
