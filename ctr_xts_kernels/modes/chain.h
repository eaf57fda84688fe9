// SPDX-License-Identifier: GPL-2.0-only OR MIT
// CBC encryption. It is serial inside a request, so each lane takes a request of its own, and
// checks another lane's. Data passes through shared memory, so that the bus still carries whole
// cache lines.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"
#include "ctr_xts_kernels/team_key.h"

namespace gpucrypt {

/// What a lane has left of its request. A lane with nothing left is free.
struct Chain {
    const u8* src = nullptr;
    u8* dst = nullptr;
    u32 blocks = 0;
    Block last{};

    static GPUCRYPT_TEAM Chain of(const Job& job) {
        return {job.src, job.dst, job.length / block_bytes, job.iv};
    }
};

/// The check side's view of that request.
struct ChainCheck {
    u32 done = 0;
    u32 blocks = 0;
    Block last{};
    Sums sums{};

    static GPUCRYPT_TEAM ChainCheck of(const Job& job) {
        return {0, job.length / block_bytes, job.iv, {}};
    }
};

/// One team's shared memory for chains, which all have one key.
template <LaneTeam Team>
class ChainStage {
public:
    /// Moves every lane's chain on by up to a cache line.
    template <BlockCipher<Team> Cipher, class Key>
    GPUCRYPT_TEAM void advance(const Cipher& cipher,
                               const BothSides<typename Cipher::Schedule>& schedules,
                               const Key& key, Chain& chain, ChainCheck& check) {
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
            Block state[1] = {staged(Team::rank(), i) ^ chain.last};
            cipher.template crypt<Team, false>(work_side, schedules.on[work_side], state);
            staged(Team::rank(), i) = chain.last = state[0];
        }
        Team::sync();

        GPUCRYPT_UNROLL
        for (u32 i = 0; i < burst; ++i) {
            if (u8* to = place(i, chain.dst, blocks)) {
                store_block(to, staged(owner(i), column(i)));
            }
        }
        GPUCRYPT_NO_UNROLL
        for (u32 first = 0; first < burst && check.done < check.blocks; first += wide) {
            invert(cipher, schedules.on[check_side], key, first, check);
        }
        Team::sync();
        chain.src += blocks * block_bytes;
        chain.dst += blocks * block_bytes;
        chain.blocks -= blocks;
    }

private:
    static constexpr u32 burst = 8;
    static constexpr u32 wide = 4;

    /// Decrypts the staged ciphertext from column `first` on. Its blocks are independent.
    template <class Cipher, class Key>
    GPUCRYPT_TEAM void invert(const Cipher& cipher, const typename Cipher::Schedule& schedule,
                              const Key& key, u32 first, ChainCheck& check) {
        Block results[wide];
        Block state[wide];
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < wide; ++i) {
            state[i] = results[i] = staged(rank_on<Team>(check_side), first + i);
        }
        cipher.template crypt<Team, true>(check_side, schedule, state);
        const u64 seed = seed_for(key.sum, Op::cbc_encrypt, CipherId::aes);
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < wide; ++i) {
            if (check.done < check.blocks) {
                check.sums.input ^= term_of(state[i] ^ check.last, seed, check.done);
                check.sums.result ^= term_of(results[i], seed, check.done);
                check.last = results[i];
                ++check.done;
            }
        }
    }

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

    Block stage_[Team::size][burst];
};

}  // namespace gpucrypt
