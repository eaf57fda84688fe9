// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Key expansion.
#pragma once

#include "ctr_xts_kernels/ciphers/aes/rounds.h"
#include "ctr_xts_kernels/modes/block_cipher.h"

namespace gpucrypt::aes {

/// A damaged length still gives a number for which the round keys have room.
GPUCRYPT_INLINE constexpr u32 rounds_for(u32 key_bytes) {
    return key_bytes == 16 ? 10 : key_bytes == 24 ? 12 : max_rounds;
}

/// One lane writes the encryption keys, in the form that RoundKeys describes.
GPUCRYPT_TEAM void expand_key(const Tables& tables, u32 lane, const KeyWords& key, u32 key_bytes,
                              Block* out) {
    const auto word = [&](u32 i) -> u32& { return out[i / 4].w[i % 4]; };
    const u32 rounds = rounds_for(key_bytes);
    const u32 key_words = rounds - 6;

    out[0] = key.low;
    out[1] = key.high;

    u32 last = word(key_words - 1);
    u32 constant = 1;
    GPUCRYPT_NO_UNROLL
    for (u32 i = key_words, phase = 0; i < 4 * (rounds + 1); ++i) {
        if (phase == 0 || (phase == 4 && key_words == 8)) {
            last = tables.substitute<false>(lane, last, last, last, last);
        }
        if (phase == 0) {
            last = rotate_left<24>(last) ^ constant;
            constant = times_x(constant);
        }
        last ^= word(i - key_words);
        word(i) = last;
        phase = phase + 1 == key_words ? 0 : phase + 1;
    }
    GPUCRYPT_NO_UNROLL
    for (u32 round = 1; round < rounds; ++round) {
        for (u32& column : out[round].w) {
            column = rotate_left<16>(column);
        }
    }
}

struct Schedule {
    Block forward[max_rounds + 1];
    Block inverse[max_rounds + 1];
    u32 key_bytes;

    template <class Team>
    GPUCRYPT_TEAM void load(Side side, const Tables& tables, const KeyWords& key, u32 bytes) {
        const u32 rounds = rounds_for(bytes);
        if (rank_on<Team>(side) == 0) {
            expand_key(tables, table_lane<Team>(side), key, bytes, forward);
            key_bytes = bytes;
        }
        Team::sync();
        // Unmixing commutes with rotation, so the rotated keys can go through it as they are.
        for (u32 i = rank_on<Team>(side); i < 4 * (rounds + 1); i += Team::size) {
            const u32 round = i / 4;
            const u32 column = forward[rounds - round].w[i % 4];
            inverse[round].w[i % 4] = round == 0 || round == rounds ? column : unmix_column(column);
        }
    }
};

}  // namespace gpucrypt::aes
