// SPDX-License-Identifier: GPL-2.0-only OR MIT
// SM4, from GB/T 32907-2016. Its words are big-endian.
#pragma once

#include "ctr_xts_kernels/ciphers/binary_field.h"
#include "ctr_xts_kernels/ciphers/byte_boxes.h"
#include "ctr_xts_kernels/ciphers/one_lane.h"

namespace gpucrypt::sm4 {

/// The S-box is an inversion between two uses of one affine map (Liu and others, ACISP 2007).
constexpr ByteBoxes<1> make_box() {
    const auto affine = [](u32 byte) {
        return byte ^ rotate_byte_left(byte, 1) ^ rotate_byte_left(byte, 3) ^
               rotate_byte_left(byte, 6) ^ rotate_byte_left(byte, 7) ^ 0xd3;
    };
    ByteBoxes<1> box{};
    for (u32 byte = 0; byte < 256; ++byte) {
        box.bytes[0][byte] = affine(BinaryField{0x1f5}.invert(affine(byte)));
    }
    return box;
}

GPUCRYPT_TABLE BothSides<ByteBoxes<1>> box_source = on_both_sides(make_box());

class Core {
public:
    /// A group is four rounds, after which each word of the state has been replaced.
    static constexpr u32 groups = 8;

    struct RoundKeys {
        Block group[groups];
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) { return bytes == 16; }

    GPUCRYPT_TEAM void fill(Side side, u32 thread, u32 threads) {
        box_.fill(box_source.on[side], thread, threads);
    }

    GPUCRYPT_TEAM void expand(RoundKeys& keys, const KeyWords& key, u32 /*key_bytes*/) const {
        Block state = swap_bytes(key.low) ^ Block {
            { 0xa3b1bac6, 0x56aa3350, 0x677d9197, 0xb27022dc }
        };
        GPUCRYPT_NO_UNROLL
        for (u32 round = 0; round < 4 * groups; ++round) {
            u32 constant = 0;
            for (u32 byte = 0; byte < 4; ++byte) {
                constant = constant << 8 | (7 * (4 * round + byte) & 0xff);
            }
            const u32 word = substitute(state.w[1] ^ state.w[2] ^ state.w[3] ^ constant);
            state = {{state.w[1], state.w[2], state.w[3],
                      state.w[0] ^ word ^ rotate_left<13>(word) ^ rotate_left<23>(word)}};
            keys.group[round / 4].w[round % 4] = state.w[3];
        }
    }

    template <bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(const RoundKeys& keys, Block block) const {
        block = swap_bytes(block);
        GPUCRYPT_NO_UNROLL
        for (u32 i = 0; i < groups; ++i) {
            const Block key = keys.group[Inverse ? groups - 1 - i : i];
            GPUCRYPT_UNROLL
            for (u32 j = 0; j < 4; ++j) {
                block = round(block, key.w[Inverse ? 3 - j : j]);
            }
        }
        return reverse_bytes(block);
    }

private:
    [[nodiscard]] GPUCRYPT_TEAM u32 substitute(u32 word) const {
        return box_.substitute<0, 0, 0, 0>(word);
    }

    [[nodiscard]] GPUCRYPT_TEAM Block round(const Block& in, u32 key) const {
        const u32 word = substitute(in.w[1] ^ in.w[2] ^ in.w[3] ^ key);
        const u32 spread = word ^ rotate_left<8>(word) ^ rotate_left<16>(word);
        return {{in.w[1], in.w[2], in.w[3],
                 in.w[0] ^ word ^ rotate_left<2>(spread) ^ rotate_left<24>(word)}};
    }

    ByteBoxes<1> box_;
};

using Cipher = OneLaneCipher<Core>;

}  // namespace gpucrypt::sm4
