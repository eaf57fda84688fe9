// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Each kernel has a variant for each policy. The device's shared memory decides between them.
#pragma once

#include <algorithm>

#include "ctr_xts_kernels/cuda_support.h"

namespace gpucrypt {

/// What Turing has.
inline constexpr std::size_t least_shared_memory = 65536;

/// Whether GPUs of this compute capability, such as 90, have the wide policy's shared memory.
/// For the others, the wide variant is compiled with an empty body.
#define GPUCRYPT_HAS_WIDE(capability) ((capability) >= 90 && (capability) / 10 != 12)

#ifdef __CUDA_ARCH__
template <class Policy>
inline constexpr bool is_compiled = GPUCRYPT_HAS_WIDE(__CUDA_ARCH__ / 10) || !Policy::wide;
#else
template <class Policy>
inline constexpr bool is_compiled = true;
#endif

template <class Argument>
struct Variant {
    void (*kernel)(Argument);
    unsigned threads;
    unsigned shared_bytes;
};

/// Loads the wide variant on the current device if it fits there, and else the compact one.
template <class Argument>
Variant<Argument> choose(Variant<Argument> wide, Variant<Argument> compact, bool force_compact) {
    // The driver may be running code for an older generation than the device's.
    cudaFuncAttributes loaded{};
    cuda::check(cudaFuncGetAttributes(&loaded, reinterpret_cast<const void*>(wide.kernel)),
                "load its kernel (it needs a Turing GPU or a later one, and a build whose "
                "GPUCRYPT_ARCHITECTURES covers that GPU)");
    const unsigned room = cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    const bool fits = GPUCRYPT_HAS_WIDE(loaded.ptxVersion) && wide.shared_bytes <= room;
    Variant<Argument> chosen = fits && !force_compact ? wide : compact;
    chosen.shared_bytes = std::min(chosen.shared_bytes, room);
    cuda::check(cudaFuncSetAttribute(reinterpret_cast<const void*>(chosen.kernel),
                                     cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     static_cast<int>(chosen.shared_bytes)),
                "reserve shared memory for its kernel");
    return chosen;
}

}  // namespace gpucrypt
