// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Arithmetic in a field of 256 elements, for making tables at compile time.
#pragma once

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

struct BinaryField {
    u32 modulus;  ///< A polynomial of degree 8, with a bit for each term.

    [[nodiscard]] constexpr u32 multiply(u32 a, u32 b) const {
        u32 product = 0;
        for (; b != 0; b >>= 1) {
            product ^= (b & 1) * a;
            a = a << 1 ^ (a >> 7) * modulus;
        }
        return product;
    }

    /// The 254th power, which is the inverse of everything but zero.
    [[nodiscard]] constexpr u32 invert(u32 a) const {
        u32 power = 1;
        for (u32 i = 1; i < 8; ++i) {
            a = multiply(a, a);
            power = multiply(power, a);
        }
        return power;
    }
};

constexpr u32 rotate_byte_left(u32 byte, u32 bits) {
    return (byte << bits | byte >> (8 - bits)) & 0xff;
}

}  // namespace gpucrypt
