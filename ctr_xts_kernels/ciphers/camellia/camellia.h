// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Camellia, from "Specification of Camellia" (Aoki and others) and RFC 3713.
// Its words are big-endian, and word 0 of a Block is the most significant.
#pragma once

#include "ctr_xts_kernels/ciphers/camellia/boxes.h"
#include "ctr_xts_kernels/ciphers/one_lane.h"

namespace gpucrypt::camellia {

template <u32 Bits>
GPUCRYPT_INLINE Block rotated(const Block& block) {
    Block result{};
    GPUCRYPT_UNROLL
    for (u32 i = 0; i < 4; ++i) {
        const u64 pair = u64{block.w[(i + Bits / 32) % 4]} << 32 | block.w[(i + Bits / 32 + 1) % 4];
        result.w[i] = static_cast<u32>(pair >> (32 - Bits % 32));
    }
    return result;
}

GPUCRYPT_INLINE Block swap_halves(const Block& block) { return rotated<64>(block); }

/// FL on the left half, and its inverse on the right.
GPUCRYPT_INLINE Block logic_layer(Block block, const Block& key) {
    block.w[1] ^= rotate_left<1>(block.w[0] & key.w[0]);
    block.w[0] ^= block.w[1] | key.w[1];
    block.w[2] ^= block.w[3] | key.w[3];
    block.w[3] ^= rotate_left<1>(block.w[2] & key.w[2]);
    return block;
}

class Core {
public:
    /// In the order of encryption. The first and the last whiten, every fourth between them is
    /// for a logic layer, and each of the others is for two rounds.
    struct RoundKeys {
        Block step[17];
        u32 key_bytes;
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) {
        return bytes == 16 || bytes == 24 || bytes == 32;
    }

    GPUCRYPT_TEAM void fill(Side side, u32 thread, u32 threads) {
        boxes_.fill(box_source.on[side], thread, threads);
    }

    /// The letters are those of the specification's KL, KR, KA and KB.
    GPUCRYPT_TEAM void expand(RoundKeys& keys, const KeyWords& key, u32 key_bytes) const {
        keys.key_bytes = key_bytes;
        const Block l = swap_bytes(key.low);
        Block r = swap_bytes(key.high);
        if (key_bytes == 24) {
            r.w[2] = ~r.w[0];
            r.w[3] = ~r.w[1];
        }
        Block a = two_rounds(l ^ r, {{0xa09e667f, 0x3bcc908b, 0xb67ae858, 0x4caa73b2}});
        a = two_rounds(a ^ l, {{0xc6ef372f, 0xe94f82be, 0x54ff53a5, 0xf1d36f1c}});
        if (key_bytes == 16) {
            const Block high = rotated<45>(a);
            const Block low = rotated<60>(l);
            const Block joined{{high.w[0], high.w[1], low.w[2], low.w[3]}};
            list(keys.step, l, a, rotated<15>(l), rotated<15>(a), rotated<30>(a), rotated<45>(l),
                 joined, rotated<60>(a), rotated<77>(l), rotated<94>(l), rotated<94>(a),
                 rotated<111>(l), rotated<111>(a));
        } else {
            const Block b = two_rounds(a ^ r, {{0x10e527fa, 0xde682d1d, 0xb05688c2, 0xb3e6c1fd}});
            list(keys.step, l, b, rotated<15>(r), rotated<15>(a), rotated<30>(r), rotated<30>(b),
                 rotated<45>(l), rotated<45>(a), rotated<60>(l), rotated<60>(r), rotated<60>(b),
                 rotated<77>(l), rotated<77>(a), rotated<94>(r), rotated<94>(a), rotated<111>(l),
                 rotated<111>(b));
        }
    }

    template <bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(const RoundKeys& keys, Block block) const {
        const u32 last = keys.key_bytes == 16 ? 12 : 16;
        block = swap_bytes(block) ^ keys.step[Inverse ? last : 0];
        GPUCRYPT_NO_UNROLL
        for (u32 i = 1; i < last; ++i) {
            const Block key = Inverse ? swap_halves(keys.step[last - i]) : keys.step[i];
            block = i % 4 == 0 ? logic_layer(block, key) : two_rounds(block, key);
        }
        return swap_bytes(swap_halves(block) ^ keys.step[Inverse ? 0 : last]);
    }

private:
    template <class... Blocks>
    static GPUCRYPT_TEAM void list(Block* to, const Blocks&... blocks) {
        ((*to++ = blocks), ...);
    }

    /// Adds the F-function of the half that starts at word `From` to the other half.
    template <u32 From>
    GPUCRYPT_TEAM void round(Block& block, const Block& key) const {
        u32 high = boxes_.substitute<s4, s3, s2, s1>(block.w[From] ^ key.w[From]);
        u32 low = boxes_.substitute<s1, s4, s3, s2>(block.w[From + 1] ^ key.w[From + 1]);
        high ^= rotate_left<8>(low);
        low ^= rotate_left<16>(high);
        high ^= rotate_right<8>(low);
        block.w[2 - From] ^= low ^ rotate_right<8>(high);
        block.w[3 - From] ^= high;
    }

    [[nodiscard]] GPUCRYPT_TEAM Block two_rounds(Block block, const Block& key) const {
        round<0>(block, key);
        round<2>(block, key);
        return block;
    }

    ByteBoxes<4> boxes_;
};

using Cipher = OneLaneCipher<Core>;

}  // namespace gpucrypt::camellia
