// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Camellia's four S-boxes, from their algebraic definition in the specification's section 4.5.
#pragma once

#include "ctr_xts_kernels/ciphers/binary_field.h"
#include "ctr_xts_kernels/ciphers/byte_boxes.h"

namespace gpucrypt::camellia {

enum Box : u32 { s1, s2, s3, s4 };

/// Each output bit is the sum of the input bits that its row's digits name. Bit 1 is the highest.
constexpr u32 map_bits(const u32 (&rows)[8], u32 byte) {
    u32 result = 0;
    for (u32 row : rows) {
        for (result <<= 1; row != 0; row /= 10) {
            result ^= byte >> (8 - row % 10) & 1;
        }
    }
    return result;
}

constexpr ByteBoxes<4> make_boxes() {
    constexpr u32 f[8] = {62, 71, 853, 83, 74, 52, 81, 64};
    constexpr u32 h[8] = {562, 62, 74, 82, 73, 81, 51, 63};

    // A byte is two polynomials in alpha. The higher is multiplied by beta, the field's own root.
    constexpr BinaryField field{0x169};
    constexpr u32 alpha = 0x6c;
    constexpr u32 beta = 0x02;
    u32 element_of[256] = {};
    u32 byte_of[256] = {};
    for (u32 byte = 0; byte < 256; ++byte) {
        for (u32 bit = 4; bit-- != 0;) {
            element_of[byte] = field.multiply(element_of[byte], alpha) ^ (byte >> bit & 1) ^
                               (byte >> (bit + 4) & 1) * beta;
        }
        byte_of[element_of[byte]] = byte;
    }

    ByteBoxes<4> boxes{};
    for (u32 byte = 0; byte < 256; ++byte) {
        const u32 inverse = byte_of[field.invert(element_of[map_bits(f, byte ^ 0xc5)])];
        const u32 result = map_bits(h, inverse) ^ 0x6e;
        boxes.bytes[s1][byte] = result;
        boxes.bytes[s2][byte] = rotate_byte_left(result, 1);
        boxes.bytes[s3][byte] = rotate_byte_left(result, 7);
        boxes.bytes[s4][rotate_byte_left(byte, 7)] = result;
    }
    return boxes;
}

GPUCRYPT_TABLE BothSides<ByteBoxes<4>> box_source = on_both_sides(make_boxes());

}  // namespace gpucrypt::camellia
