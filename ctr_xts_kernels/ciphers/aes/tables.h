// SPDX-License-Identifier: GPL-2.0-only OR MIT
// AES's round tables, laid out so that a lane reads only shared-memory banks of its own.
// No lookup can then conflict with another, and its time says nothing about its index.
#pragma once

#include "ctr_xts_kernels/sides.h"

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

/// Lanes 0 to 15 get their copies from one, and their mirror images from the other.
GPUCRYPT_TABLE BothSides<TableSource> table_source = on_both_sides(make_table_source());

/// Whose copy of the tables the calling lane reads. A lane that is alone has one for each side.
template <class Team>
GPUCRYPT_TEAM u32 table_lane(Side side) {
    return Team::size == 1 ? 31 * side : Team::rank();
}

/// 32 KiB. An entry's bytes are the S-box's value and twice that, and the inverse S-box's value and
/// four times that. Arithmetic does the rest of the mixing.
///
/// `substitute` puts byte 0 of `a`, 1 of `b`, 2 of `c` and 3 of `d` through the S-box. `round` also
/// mixes that column, and adds a key that is rotated by 16 bits. `true` is for decryption.
///
/// Every lookup is of 32 bits. The hardware merges wider loads when lanes agree on an address.
struct Tables {
    u32 words[256][32];

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        for (u32 i = thread; i < 256 * 32; i += threads) {
            const TableSource& source = table_source.on[i % 32 / 16];
            const u32 halves = source.inverse[i / 32] ^ source.inverse[i / 32] >> 16;
            const u32 inverse = halves ^ halves >> 8;
            words[i / 32][i % 32] = permute<0x5401>(
                source.forward[i / 32], permute<0x0040>(inverse, times_x(times_x(inverse))));
        }
    }

    template <bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM u32 round(u32 lane, u32 a, u32 b, u32 c, u32 d, u32 key) const {
        const auto [column, multiple] = gather<Inverse>(lane, a, b, c, d);
        if constexpr (Inverse) {
            return mix_column(column ^ multiple ^ rotate_left<16>(multiple)) ^ rotate_left<16>(key);
        } else {
            return multiple ^ rotate_left<24>(multiple ^ column) ^ rotate_left<16>(column ^ key) ^
                   rotate_left<8>(column);
        }
    }

    template <bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM u32 substitute(u32 lane, u32 a, u32 b, u32 c, u32 d) const {
        return gather<Inverse>(lane, a, b, c, d).column;
    }

    struct Columns {
        u32 column;
        u32 multiple;
    };

    template <bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Columns gather(u32 lane, u32 a, u32 b, u32 c, u32 d) const {
        constexpr u32 pairs = Inverse ? 0x7362 : 0x5140;
        const u32 low = permute<pairs>(lookup<0>(a, lane), lookup<1>(b, lane));
        const u32 high = permute<pairs>(lookup<2>(c, lane), lookup<3>(d, lane));
        return {permute<0x5410>(low, high), permute<0x7632>(low, high)};
    }

    template <u32 Byte>
    [[nodiscard]] GPUCRYPT_TEAM u32 lookup(u32 word, u32 lane) const {
#ifdef __CUDACC__
        // One dot product picks the byte and makes its address.
        const u32 offset = __dp4a(word, u32{sizeof words[0]} << 8 * Byte, lane * 4);
        return *reinterpret_cast<const u32*>(reinterpret_cast<const u8*>(words) + offset);
#else
        return words[word >> 8 * Byte & 0xff][lane];
#endif
    }
};

}  // namespace gpucrypt::aes
