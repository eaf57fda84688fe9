// SPDX-License-Identifier: GPL-2.0-only OR MIT
// CBC encryption. It is serial inside a request, so each lane takes a request of its own.
// Data passes through shared memory, so that the bus still carries whole cache lines.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"

namespace gpucrypt {

/// What a lane has left of its request. A lane with nothing left is free.
struct Chain {
    const u8* src = nullptr;
    u8* dst = nullptr;
    u32 blocks = 0;
    u32 key_bytes = 0;
    Block last{};

    static GPUCRYPT_TEAM Chain of(const Job& job) {
        return {job.src, job.dst, job.length / block_bytes, job.key_bytes, job.iv};
    }
};

/// One team's shared memory for chains.
template <class Team, ChainCipher<Team> Cipher>
class ChainSpace {
public:
    /// Sets the calling lane's key.
    GPUCRYPT_TEAM void load_key(const Cipher& cipher, const Job& job) {
        cipher.template expand_in_lane<Team>(keys_, job);
    }

    /// Moves every lane's chain on by up to a cache line.
    GPUCRYPT_TEAM void advance(const Cipher& cipher, Chain& chain) {
        const u32 blocks = min(chain.blocks, burst);
        Block loaded[burst];
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < burst; ++i) {
            const u8* from = place(i, chain.src, blocks);
            loaded[i] = from != nullptr ? load_block(from) : Block{};
        }
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < burst; ++i) {
            staged(owner(i), column(i)) = loaded[i];
        }
        Team::sync();

        GPUCRYPT_NO_UNROLL
        for (u32 i = 0; i < blocks; ++i) {
            Block& block = staged(Team::rank(), i);
            chain.last =
                cipher.template encrypt_in_lane<Team>(keys_, chain.key_bytes, block ^ chain.last);
            block = chain.last;
        }
        Team::sync();

        GPUCRYPT_UNROLL
        for (u32 i = 0; i < burst; ++i) {
            if (u8* to = place(i, chain.dst, blocks)) {
                store_block(to, staged(owner(i), column(i)));
            }
        }
        Team::sync();
        chain.src += blocks * block_bytes;
        chain.dst += blocks * block_bytes;
        chain.blocks -= blocks;
    }

private:
    static constexpr u32 burst = 8;

    // In turn `i`, the calling lane moves block column(i) for lane owner(i).
    static GPUCRYPT_TEAM u32 owner(u32 i) { return (i * Team::size + Team::rank()) / burst; }
    static GPUCRYPT_TEAM u32 column(u32 i) { return (i * Team::size + Team::rank()) % burst; }

    /// That block's address, given each lane's own buffer; null if the owner has fewer blocks.
    template <class Byte>
    static GPUCRYPT_TEAM Byte* place(u32 i, Byte* buffer, u32 blocks) {
        const auto address = reinterpret_cast<u64>(buffer);
        const u64 low = Team::shuffle(static_cast<u32>(address), owner(i));
        const u64 high = Team::shuffle(static_cast<u32>(address >> 32), owner(i));
        const bool live = column(i) < Team::shuffle(blocks, owner(i));
        // NOLINTNEXTLINE(performance-no-int-to-ptr): lanes can exchange only integers.
        return live ? reinterpret_cast<Byte*>(high << 32 | low) + column(i) * block_bytes : nullptr;
    }

    /// Each lane has its columns in another order, so that neighbours use different banks.
    GPUCRYPT_TEAM Block& staged(u32 lane, u32 block) { return stage_[lane][block ^ lane % burst]; }

    typename Cipher::template LaneKeys<Team> keys_;
    Block stage_[Team::size][burst];
};

}  // namespace gpucrypt
