// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Each kernel is built for both policies. The device's shared memory decides between them.
#pragma once

#include "ctr_xts_kernels/cuda_support.h"

namespace gpucrypt {

/// What Turing has.
inline constexpr std::size_t least_shared_memory = 65536;

template <class Argument>
struct Variant {
    void (*kernel)(Argument);
    unsigned threads;
    unsigned shared_bytes;
};

/// Loads the wide variant on the current device if it fits there, and else the compact one.
template <class Argument>
Variant<Argument> choose(Variant<Argument> wide, Variant<Argument> compact, bool force_compact) {
    const bool fits = wide.shared_bytes <= cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    const Variant<Argument> chosen = fits && !force_compact ? wide : compact;
    cuda::check(cudaFuncSetAttribute(reinterpret_cast<const void*>(chosen.kernel),
                                     cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     static_cast<int>(chosen.shared_bytes)),
                "load its kernel (it needs a Turing GPU or a later one)");
    return chosen;
}

}  // namespace gpucrypt
