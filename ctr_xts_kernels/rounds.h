// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The block cipher: several independent blocks a lane, to hide the latency of the lookups.
#pragma once

#include "ctr_xts_kernels/tables.h"

namespace gpucrypt::aes {

inline constexpr u32 max_rounds = 14;

/// Round keys in the order of use, `stride` blocks apart. All but the first and the last are
/// rotated by 16 bits, which saves an instruction in each column.
struct RoundKeys {
    const Block* first;
    u32 stride;
    u32 rounds;
};

template <bool Inverse, class Tables>
GPUCRYPT_TEAM Block middle_round(const Tables& tables, u32 lane, const Block& in,
                                 const Block& key) {
    constexpr u32 step = Inverse ? 3 : 1;
    Block out;
    GPUCRYPT_UNROLL
    for (u32 c = 0; c < 4; ++c) {
        const u32 row0 = tables.template lookup<Inverse, 0, 0>(in.w[c], lane);
        const u32 row1 = tables.template lookup<Inverse, 1, 1>(in.w[(c + step) % 4], lane);
        const u32 row2 = tables.template lookup<Inverse, 2, 0>(in.w[(c + 2) % 4], lane);
        const u32 row3 = tables.template lookup<Inverse, 3, 1>(in.w[(c + 3 * step) % 4], lane);
        out.w[c] = row0 ^ row1 ^ rotate_left<16>(row2 ^ row3 ^ key.w[c]);
    }
    return out;
}

/// Substitutes byte 0 of `a`, 1 of `b`, 2 of `c` and 3 of `d`, using only the round tables.
template <bool Inverse, class Tables>
GPUCRYPT_TEAM u32 substitute(const Tables& tables, u32 lane, u32 a, u32 b, u32 c, u32 d) {
    a = tables.template lookup<Inverse, 0, 0>(a, lane);
    b = tables.template lookup<Inverse, 1, 0>(b, lane);
    c = tables.template lookup<Inverse, 2, 0>(c, lane);
    d = tables.template lookup<Inverse, 3, 0>(d, lane);
    if constexpr (Inverse) {
        // The factors 14, 9, 13 and 11 add up to 1, so an entry's bytes add up to the S-box's.
        const u32 low = permute<0x5140>(a, b) ^ permute<0x7362>(a, b);
        const u32 high = permute<0x5140>(c, d) ^ permute<0x7362>(c, d);
        return permute<0x5410>(low, high) ^ permute<0x7632>(low, high);
    } else {
        // Byte 1 of an entry has the factor 1.
        return permute<0x5410>(permute<0x0051>(a, b), permute<0x0051>(c, d));
    }
}

template <bool Inverse, class Tables>
GPUCRYPT_TEAM Block last_round(const Tables& tables, u32 lane, const Block& in, const Block& key) {
    constexpr u32 step = Inverse ? 3 : 1;
    Block out;
    GPUCRYPT_UNROLL
    for (u32 c = 0; c < 4; ++c) {
        out.w[c] = key.w[c] ^ substitute<Inverse>(tables, lane, in.w[c], in.w[(c + step) % 4],
                                                  in.w[(c + 2) % 4], in.w[(c + 3 * step) % 4]);
    }
    return out;
}

template <bool Inverse, u32 Count, class Tables>
GPUCRYPT_TEAM void cipher(const Tables& tables, u32 lane, const RoundKeys& keys,
                          Block (&blocks)[Count]) {
    const Block* next = keys.first;
    Block key = *next;
    GPUCRYPT_UNROLL
    for (u32 i = 0; i < Count; ++i) {
        blocks[i] = blocks[i] ^ key;
    }
    GPUCRYPT_NO_UNROLL
    for (u32 round = 1; round < keys.rounds; ++round) {
        next += keys.stride;
        key = *next;
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            blocks[i] = middle_round<Inverse>(tables, lane, blocks[i], key);
        }
    }
    key = next[keys.stride];
    GPUCRYPT_UNROLL
    for (u32 i = 0; i < Count; ++i) {
        blocks[i] = last_round<Inverse>(tables, lane, blocks[i], key);
    }
}

template <bool Inverse, class Tables>
GPUCRYPT_TEAM Block cipher_one(const Tables& tables, u32 lane, const RoundKeys& keys,
                               const Block& in) {
    Block blocks[1] = {in};
    cipher<Inverse>(tables, lane, keys, blocks);
    return blocks[0];
}

}  // namespace gpucrypt::aes
