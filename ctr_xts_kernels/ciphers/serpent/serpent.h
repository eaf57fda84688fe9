// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Serpent, in the bitsliced form of "Serpent: A Proposal for the Advanced Encryption Standard"
// (Anderson, Biham and Knudsen). It is logic and rotations, and reads no table.
#pragma once

#include "ctr_xts_kernels/ciphers/one_lane.h"
#include "ctr_xts_kernels/ciphers/serpent/boxes.h"

namespace gpucrypt::serpent {

/// The linear transformation.
GPUCRYPT_INLINE Block mix(const Block& in) {
    const u32 a = rotate_left<13>(in.w[0]);
    const u32 c = rotate_left<3>(in.w[2]);
    const u32 b = rotate_left<1>(in.w[1] ^ a ^ c);
    const u32 d = rotate_left<7>(in.w[3] ^ c ^ a << 3);
    return {{rotate_left<5>(a ^ b ^ d), b, rotate_left<22>(c ^ d ^ b << 7), d}};
}

GPUCRYPT_INLINE Block unmix(const Block& in) {
    const u32 c = rotate_right<22>(in.w[2]) ^ in.w[3] ^ in.w[1] << 7;
    const u32 a = rotate_right<5>(in.w[0]) ^ in.w[1] ^ in.w[3];
    return {{rotate_right<13>(a), rotate_right<1>(in.w[1]) ^ a ^ c, rotate_right<3>(c),
             rotate_right<7>(in.w[3]) ^ c ^ a << 3}};
}

class Core {
public:
    static constexpr u32 rounds = 32;

    struct RoundKeys {
        Block round[rounds + 1];
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) { return bytes <= 32; }

    GPUCRYPT_TEAM void fill(Side /*side*/, u32 /*thread*/, u32 /*threads*/) {}

    GPUCRYPT_TEAM void expand(RoundKeys& keys, KeyWords& key, u32 key_bytes) const {
        if (key_bytes < sizeof key) {
            reinterpret_cast<u8*>(&key)[key_bytes] = 1;  // A short key ends with a one bit.
        }
        KeyWords recent = key;
        GPUCRYPT_NO_UNROLL
        for (u32 first = 0; first <= rounds; first += box_count) {
            expand_from<0>(keys, recent, first);
        }
    }

    template <bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(const RoundKeys& keys, Block block) const {
        GPUCRYPT_NO_UNROLL
        for (u32 done = 0; done < rounds; done += box_count) {
            const u32 first = Inverse ? rounds - box_count - done : done;
            run_from<Inverse, 0>(&keys.round[first], first + box_count == rounds, block);
        }
        return block;
    }

private:
    /// Makes the keys of rounds `first + Step` to `first + 7` from the last eight prekey words.
    template <u32 Step>
    static GPUCRYPT_TEAM void expand_from(RoundKeys& keys, KeyWords& recent, u32 first) {
        constexpr u32 golden_ratio = 0x9e3779b9;
        const u32 round = first + Step;
        const Block& far = recent.low;
        const Block& near = recent.high;
        const u32 seed = golden_ratio ^ 4 * round;
        const u32 a = rotate_left<11>(far.w[0] ^ far.w[3] ^ near.w[1] ^ near.w[3] ^ seed);
        const u32 b = rotate_left<11>(far.w[1] ^ near.w[0] ^ near.w[2] ^ a ^ seed ^ 1);
        const u32 c = rotate_left<11>(far.w[2] ^ near.w[1] ^ near.w[3] ^ b ^ seed ^ 2);
        const u32 d = rotate_left<11>(far.w[3] ^ near.w[2] ^ a ^ c ^ seed ^ 3);
        recent = {near, {{a, b, c, d}}};
        keys.round[round] = substitute<(box_count + 3 - Step) % box_count, false>(recent.high);
        if constexpr (Step + 1 < box_count) {
            if (round != rounds) {
                expand_from<Step + 1>(keys, recent, first);
            }
        }
    }

    /// The rest of a group of eight rounds. The `last` group ends with a key instead of mixing.
    template <bool Inverse, u32 Step>
    static GPUCRYPT_TEAM void run_from(const Block* keys, bool last, Block& block) {
        constexpr u32 box = Inverse ? box_count - 1 - Step : Step;
        const Block key = keys[box];
        if constexpr (!Inverse) {
            block = substitute<box, false>(block ^ key);
        }
        if (box == box_count - 1 && last) {
            block = block ^ keys[box_count];
        } else {
            block = Inverse ? unmix(block) : mix(block);
        }
        if constexpr (Inverse) {
            block = substitute<box, true>(block) ^ key;
        }
        if constexpr (Step + 1 < box_count) {
            run_from<Inverse, Step + 1>(keys, last, block);
        }
    }
};

using Cipher = OneLaneCipher<Core>;

}  // namespace gpucrypt::serpent
