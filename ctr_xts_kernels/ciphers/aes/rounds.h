// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The block cipher: several independent blocks a lane, to hide the latency of the lookups.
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

template <bool Inverse, class Tables>
GPUCRYPT_TEAM Block middle_round(const Tables& tables, u32 lane, const Block& in,
                                 const Block& key) {
    constexpr u32 step = Inverse ? 3 : 1;
    Block out;
    GPUCRYPT_UNROLL
    for (u32 c = 0; c < 4; ++c) {
        out.w[c] =
            tables.template round<Inverse>(lane, in.w[c], in.w[(c + step) % 4], in.w[(c + 2) % 4],
                                           in.w[(c + 3 * step) % 4], key.w[c]);
    }
    return out;
}

template <bool Inverse, class Tables>
GPUCRYPT_TEAM Block last_round(const Tables& tables, u32 lane, const Block& in, const Block& key) {
    constexpr u32 step = Inverse ? 3 : 1;
    Block out;
    GPUCRYPT_UNROLL
    for (u32 c = 0; c < 4; ++c) {
        out.w[c] = key.w[c] ^
                   tables.template substitute<Inverse>(lane, in.w[c], in.w[(c + step) % 4],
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
        key = *++next;
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            blocks[i] = middle_round<Inverse>(tables, lane, blocks[i], key);
        }
    }
    key = next[1];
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

/// Encrypts one block for the whole team. Each lane works out one column, which takes a quarter
/// of the lookups that it would take to do the block alone.
template <class Team, class Tables>
GPUCRYPT_TEAM Block encrypt_together(Side side, const Tables& tables, const RoundKeys& keys,
                                     const Block& in) {
    const u32 lane = table_lane<Team>(side);
    if constexpr (Team::size < 4) {
        return cipher_one<false>(tables, lane, keys, in);
    } else {
        const u32 own = rank_on<Team>(side) % 4;
        const Block* key = keys.first;
        // An index that varies would put the block in local memory.
        const u32 word = own < 2 ? half_of(in, 0) >> own * 32 : half_of(in, 1) >> (own - 2) * 32;
        u32 column = word ^ key->w[own];
        const auto of = [&](u32 rank) { return Team::shuffle(column, mirrored<Team>(side, rank)); };
        const auto after = [&](u32 step) { return of((own + step) % 4); };
        GPUCRYPT_NO_UNROLL
        for (u32 round = 1; round < keys.rounds; ++round) {
            ++key;
            const Block all = {{column, after(1), after(2), after(3)}};
            column = tables.template round<false>(lane, all.w[0], all.w[1], all.w[2], all.w[3],
                                                  key->w[own]);
        }
        const Block all = {{column, after(1), after(2), after(3)}};
        column = key[1].w[own] ^
                 tables.template substitute<false>(lane, all.w[0], all.w[1], all.w[2], all.w[3]);
        return {{of(0), of(1), of(2), of(3)}};
    }
}

}  // namespace gpucrypt::aes
