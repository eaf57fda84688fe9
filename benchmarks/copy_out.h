// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The copy out of the arena, with the instructions that gpucrypt_copies_scatter uses.
#pragma once

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <cstring>
#include <span>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::bench {

/// The length is a multiple of 32.
inline void copy_out(u8* to, std::span<const u8> result, [[maybe_unused]] bool in_place) {
#ifdef __x86_64__
    if (!in_place) {
#pragma GCC unroll 4
        for (std::size_t at = 0; at < result.size(); at += sizeof(long long)) {
            long long word = 0;
            std::memcpy(&word, &result[at], sizeof word);
            _mm_stream_si64(reinterpret_cast<long long*>(to + at), word);
        }
        return;
    }
#endif
    std::memcpy(to, result.data(), result.size());
}

inline void finish_copies() {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

}  // namespace gpucrypt::bench
