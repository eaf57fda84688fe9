// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The block cipher's rounds.
#pragma once

#include "ctr_xts_kernels/ciphers/aes/tables.h"

namespace gpucrypt::aes {

inline constexpr u32 max_rounds = 14;

/// Round keys in the order of use. All but the first and the last are rotated by 16 bits,
/// which saves an instruction in each column.
struct RoundKeys {
    const Block* first;
    u32 rounds;
};

template <bool Inverse>
GPUCRYPT_TEAM Block middle_round(const Tables& tables, u32 lane, const Block& in,
                                 const Block& key) {
    constexpr u32 step = Inverse ? 3 : 1;
    Block out;
    GPUCRYPT_UNROLL
    for (u32 c = 0; c < 4; ++c) {
        out.w[c] = tables.round<Inverse>(lane, in.w[c], in.w[(c + step) % 4], in.w[(c + 2) % 4],
                                         in.w[(c + 3 * step) % 4], key.w[c]);
    }
    return out;
}

template <bool Inverse>
GPUCRYPT_TEAM Block last_round(const Tables& tables, u32 lane, const Block& in, const Block& key) {
    constexpr u32 step = Inverse ? 3 : 1;
    Block out;
    GPUCRYPT_UNROLL
    for (u32 c = 0; c < 4; ++c) {
        out.w[c] =
            key.w[c] ^ tables.substitute<Inverse>(lane, in.w[c], in.w[(c + step) % 4],
                                                  in.w[(c + 2) % 4], in.w[(c + 3 * step) % 4]);
    }
    return out;
}

template <bool Inverse>
GPUCRYPT_TEAM Block cipher(const Tables& tables, u32 lane, const RoundKeys& keys, Block block) {
    block = block ^ keys.first[0];
    GPUCRYPT_NO_UNROLL
    for (u32 round = 1; round < keys.rounds; ++round) {
        block = middle_round<Inverse>(tables, lane, block, keys.first[round]);
    }
    return last_round<Inverse>(tables, lane, block, keys.first[keys.rounds]);
}

}  // namespace gpucrypt::aes
