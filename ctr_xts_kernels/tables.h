// SPDX-License-Identifier: GPL-2.0-only OR MIT
// AES's round tables, laid out so that a lane reads only shared-memory banks of its own.
// No lookup can then conflict with another, and its time says nothing about its index.
#pragma once

#include "ctr_xts_kernels/team.h"

namespace gpucrypt::aes {

/// Multiplies each of four bytes by x in AES's field.
GPUCRYPT_INLINE constexpr u32 times_x(u32 bytes) {
    return (bytes & 0x7f7f7f7f) << 1 ^ (bytes >> 7 & 0x01010101) * 0x1b;
}

GPUCRYPT_INLINE constexpr u32 mix_column(u32 column) {
    const u32 pairs = column ^ rotate_left<24>(column);
    return times_x(pairs) ^ rotate_left<24>(column) ^ rotate_left<16>(pairs);
}

GPUCRYPT_INLINE constexpr u32 unmix_column(u32 column) {
    return mix_column(column ^ times_x(times_x(column ^ rotate_left<16>(column))));
}

/// Substitution and column mixing for a byte in row 0. Other rows are rotations of it.
struct TableSource {
    u32 forward[256];
    u32 inverse[256];
};

constexpr TableSource make_table_source() {
    // x + 1 generates the field's units, so a power's inverse is the opposite power.
    u32 powers[255] = {1};
    for (u32 i = 1; i < 255; ++i) {
        powers[i] = powers[i - 1] ^ times_x(powers[i - 1]);
    }
    TableSource source{};
    for (u32 i = 0; i <= 255; ++i) {
        const u32 byte = i < 255 ? powers[i] : 0;
        const u32 inverse = i < 255 ? powers[(255 - i) % 255] : 0;
        const u32 spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
        const u32 substituted = (spread ^ spread >> 8 ^ 0x63) & 0xff;
        source.forward[byte] = mix_column(substituted);
        source.inverse[substituted] = unmix_column(byte);
    }
    return source;
}

#ifdef __CUDACC__
__device__ const TableSource table_source = make_table_source();
#else
inline constexpr TableSource table_source = make_table_source();
#endif

// A layout's `lookup<Inverse, Byte, Row>(word, lane)` gives the entry for byte `Byte` of `word`,
// rotated for row 0 or 1. `fill` is shared among `threads` callers.

/// 128 KiB. Entries lie 256 bytes apart, so that one byte permutation makes an address.
struct WideTables {
    u32 words[2][256][2][32];

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        for (u32 i = thread; i < 2 * 256 * 2 * 8; i += threads) {
            const u32 index = i / 16 % 256;
            const bool inverse = i >= 256 * 16;
            const u32 entry = inverse ? table_source.inverse[index] : table_source.forward[index];
            const u32 word = i / 8 % 2 != 0 ? rotate_left<8>(entry) : entry;
            reinterpret_cast<Block*>(words)[i] = {{word, word, word, word}};
        }
    }

    template <bool Inverse, u32 Byte, u32 Row>
    GPUCRYPT_TEAM u32 lookup(u32 word, u32 lane) const {
        const u32 offset = permute<0x5504 | Byte << 4>(word, lane * 4);
        const u8* table = reinterpret_cast<const u8*>(words) + Inverse * 65536 + Row * 128;
        return *reinterpret_cast<const u32*>(table + offset);
    }
};

/// 32 KiB, at half the speed. The hardware serves 64-bit loads half a warp at a time,
/// so sixteen copies of each pair of entries keep the lanes apart.
struct CompactTables {
    u64 pairs[256][16];

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        for (u32 i = thread; i < 256 * 16; i += threads) {
            const u32 index = i / 16;
            pairs[index][i % 16] =
                u64{table_source.inverse[index]} << 32 | table_source.forward[index];
        }
    }

    template <bool Inverse, u32 Byte, u32 Row>
    GPUCRYPT_TEAM u32 lookup(u32 word, u32 lane) const {
        // Volatile, or the compiler would narrow it to a 32-bit load, and those do conflict.
        const u64 pair = load_word<u64>(&pairs[word >> 8 * Byte & 0xff][lane % 16]);
        const auto entry = static_cast<u32>(Inverse ? pair >> 32 : pair);
        return Row == 0 ? entry : rotate_left<8>(entry);
    }
};

}  // namespace gpucrypt::aes
