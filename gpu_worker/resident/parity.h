// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The parity service of gpucrypt_parity.h. It uses no tables, and its timing depends only on the
// job's shape and coefficients.
#pragma once

#include "crypto_provider/uapi/gpucrypt_parity.h"
#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/team.h"

namespace gpucrypt::resident {

/// So many blocks are loaded at once, to fill the bus. Their coefficients make one Block.
inline constexpr u32 parity_group = block_bytes / 2;

GPUCRYPT_INLINE gpucrypt_parity parity_shape(const Block& parameters) {
    gpucrypt_parity shape;
    memcpy(&shape, &parameters, sizeof shape);
    return shape;
}

/// Multiplies each of four bytes by 2, modulo 0x11d.
GPUCRYPT_INLINE u32 double_bytes(u32 word) {
    return (word & 0x7f7f7f7fU) << 1 ^ (word >> 7 & 0x01010101U) * 0x1d;
}

/// Horner's rule over the bits of the coefficients, so that the group shares its doublings.
GPUCRYPT_TEAM Block weighted_sum(const Block (&data)[parity_group], const Block& coefficients,
                                 u32 which) {
    const u32 any = (coefficients.w[0] | coefficients.w[1] | coefficients.w[2] | coefficients.w[3]);
    const u32 used_bits = (any | any >> 16) >> 8 * which & 0xff;
    Block sum{};
    GPUCRYPT_NO_UNROLL
    for (u32 bit = 8; bit-- != 0;) {
        if (used_bits >> bit == 0) {
            continue;
        }
        GPUCRYPT_UNROLL
        for (u32& word : sum.w) {
            word = double_bytes(word);
        }
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < parity_group; ++i) {
            const u32 mask = 0U - (coefficients.w[i / 2] >> (i % 2 * 16 + 8 * which + bit) & 1);
            GPUCRYPT_UNROLL
            for (u32 word = 0; word < 4; ++word) {
                sum.w[word] ^= data[i].w[word] & mask;
            }
        }
    }
    return sum;
}

/// A GPU's reads of one line of host memory wait for each other. So a warp reads a job's
/// coefficients once for a tile, and each lane keeps one group's.
template <LaneTeam Team>
class Coefficients {
public:
    GPUCRYPT_TEAM Coefficients(const Job& job, const gpucrypt_parity& shape)
        : all_(job.src + shape.blocks * shape.block_bytes),
          own_(Team::rank() * parity_group < shape.blocks ? load(Team::rank()) : Block{}) {}

    [[nodiscard]] GPUCRYPT_TEAM Block of_group(u32 group) const {
        return Team::size * parity_group > 255 ? shuffle_block<Team>(own_, group) : load(group);
    }

private:
    [[nodiscard]] GPUCRYPT_TEAM Block load(u32 group) const {
        return load_block(all_ + group * block_bytes);
    }

    const u8* all_;
    Block own_;
};

/// Adds the 16 bytes at `offset` of every block to the sums.
template <LaneTeam Team>
GPUCRYPT_TEAM void sum_column(const Job& job, const gpucrypt_parity& shape,
                              const Coefficients<Team>& all, u32 offset, Block (&sums)[2]) {
    GPUCRYPT_NO_UNROLL
    for (u32 first = 0; first < shape.blocks; first += parity_group) {
        Block data[parity_group];
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < parity_group; ++i) {
            const u32 at = (first + i) * shape.block_bytes + offset;
            data[i] = first + i < shape.blocks ? load_block(job.src + at) : Block{};
        }
        const Block coefficients = all.of_group(first / parity_group);
        sums[0] = sums[0] ^ weighted_sum(data, coefficients, 0);
        if (shape.sums == 2) {
            sums[1] = sums[1] ^ weighted_sum(data, coefficients, 1);
        }
    }
}

GPUCRYPT_INLINE bool is_nonzero(const Block& block) {
    return (block.w[0] | block.w[1] | block.w[2] | block.w[3]) != 0;
}

/// The job's `length` is that of one block, and the tile's parts take its sectors in turn.
template <LaneTeam Team>
GPUCRYPT_TEAM void compute_parity(const Job& job, const Tile& tile) {
    constexpr u32 sector_bytes = GPUCRYPT_PARITY_SECTOR;
    const gpucrypt_parity shape = parity_shape(job.iv);
    const Coefficients<Team> coefficients(job, shape);
    for (u32 sector = tile.part; sector < job.length / sector_bytes; sector += tile.parts) {
        u32 report = 0;
        for (u32 at = Team::rank() * block_bytes; at < sector_bytes;
             at += Team::size * block_bytes) {
            const u32 offset = sector * sector_bytes + at;
            Block sums[2] = {};
            sum_column(job, shape, coefficients, offset, sums);
            if (shape.check != 0) {
                report |= (Team::ballot(is_nonzero(sums[0])) != 0 ? 1 : 0) |
                          (Team::ballot(is_nonzero(sums[1])) != 0 ? 2 : 0);
                continue;
            }
            store_block(job.dst + offset, sums[0]);
            if (shape.sums == 2) {
                store_block(job.dst + job.length + offset, sums[1]);
            }
        }
        if (shape.check != 0 && Team::rank() == 0) {
            job.dst[sector] = report;
        }
    }
}

}  // namespace gpucrypt::resident
