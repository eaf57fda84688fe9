// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The value that each block of a request gets: XTS's tweak and CTR's counter.
#pragma once

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

/// The tweak `steps` blocks later, for up to 32 steps.
GPUCRYPT_INLINE Block step_tweak(const Block& tweak, u32 steps) {
    const auto shifted = [steps](u32 high, u32 low) {
        return static_cast<u32>((u64{high} << 32 | low) << steps >> 32);
    };
    // x^128 = x^7 + x^2 + x + 1
    const u64 overflow = shifted(0, tweak.w[3]);
    const u64 reduced = overflow ^ overflow << 1 ^ overflow << 2 ^ overflow << 7;
    return {{shifted(tweak.w[0], 0) ^ static_cast<u32>(reduced),
             shifted(tweak.w[1], tweak.w[0]) ^ static_cast<u32>(reduced >> 32),
             shifted(tweak.w[2], tweak.w[1]), shifted(tweak.w[3], tweak.w[2])}};
}

GPUCRYPT_INLINE Block jump_tweak(Block tweak, u32 steps) {
    GPUCRYPT_NO_UNROLL
    for (; steps >= 32; steps -= 32) {
        tweak = step_tweak(tweak, 32);
    }
    return step_tweak(tweak, steps);
}

GPUCRYPT_INLINE Block step_counter(const Block& number, u32 steps) {
    const u64 low = (u64{number.w[1]} << 32 | number.w[0]) + steps;
    const u64 high = (u64{number.w[3]} << 32 | number.w[2]) + static_cast<u64>(low < steps);
    return {{static_cast<u32>(low), static_cast<u32>(low >> 32), static_cast<u32>(high),
             static_cast<u32>(high >> 32)}};
}

}  // namespace gpucrypt
