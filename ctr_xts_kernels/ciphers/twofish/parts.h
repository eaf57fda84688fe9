// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Twofish's fixed parts: the permutations q0 and q1, the MDS matrix and the Reed-Solomon code.
#pragma once

#include "ctr_xts_kernels/ciphers/byte_boxes.h"

namespace gpucrypt::twofish {

constexpr ByteBoxes<2> make_permutations() {
    // The 4-bit boxes t0 to t3 of each, with the entry for 0 in the highest digit.
    constexpr u64 small_boxes[2][4] = {
        {0x817d6f320b59eca4, 0xecb81235f4a6709d, 0xba5e6d90c8f32471, 0xd7f4126e9b3085ca},
        {0x28bdf76e31940ac5, 0x1e2b4c376da5f908, 0x4c75169a0ed82b3f, 0xb951c3de647f208a}};
    ByteBoxes<2> permutations{};
    for (u32 q = 0; q < 2; ++q) {
        for (u32 byte = 0; byte < 256; ++byte) {
            u32 a = byte / 16;
            u32 b = byte % 16;
            for (u32 box = 0; box < 4; box += 2) {
                const u32 sum = a ^ b;
                const u32 mixed = (a ^ b >> 1 ^ b << 3 ^ a << 3) % 16;
                a = small_boxes[q][box] >> (60 - 4 * sum) & 15;
                b = small_boxes[q][box + 1] >> (60 - 4 * mixed) & 15;
            }
            permutations.bytes[q][byte] = 16 * b + a;
        }
    }
    return permutations;
}

GPUCRYPT_TABLE BothSides<ByteBoxes<2>> permutation_source = on_both_sides(make_permutations());

/// Divides each of four bytes by x, modulo the MDS matrix's x^8 + x^6 + x^5 + x^3 + 1.
GPUCRYPT_INLINE u32 over_x(u32 bytes) {
    return (bytes >> 1 & 0x7f7f7f7f) ^ (bytes & 0x01010101) * 0xb4;
}

/// The matrix has only the factors 1, 0x5b (1 + 1/x^2) and 0xef (1 + 1/x + 1/x^2).
GPUCRYPT_INLINE u32 times_mds(u32 column) {
    const u32 half = over_x(column);
    const u32 by_5b = column ^ over_x(half);
    const u32 by_ef = by_5b ^ half;
    return permute<0x1230>(column, 0) ^ permute<0x4405>(by_5b, by_ef) ^
           permute<0x6152>(by_5b, by_ef) ^ permute<0x3763>(by_5b, by_ef);
}

/// The RS matrix times eight bytes of key. That is the remainder after dividing by
/// z^4 + (x + 1/x) z^3 + x z^2 + (x + 1/x) z + 1, modulo x^8 + x^6 + x^3 + x^2 + 1.
GPUCRYPT_INLINE u32 times_rs(u32 low, u32 high) {
    u32 remainder = high;
    GPUCRYPT_NO_UNROLL
    for (u32 i = 0; i < 8; ++i) {
        remainder ^= i == 4 ? low : 0;
        const u32 top = remainder >> 24;
        const u32 by_x = top << 1 ^ (top >> 7) * 0x14d;
        const u32 by_both = by_x ^ top >> 1 ^ (top & 1) * 0xa6;
        remainder = remainder << 8 ^ by_both << 24 ^ by_x << 16 ^ by_both << 8 ^ top;
    }
    return remainder;
}

}  // namespace gpucrypt::twofish
