// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The modes whose blocks are independent: all but CBC encryption.
// A row is one block for each lane, so a team reads and writes whole cache lines.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"
#include "ctr_xts_kernels/modes/sequences.h"

namespace gpucrypt {

/// Walks the rows of a tile, job after job.
template <Op Operation, class Team, BlockCipher<Team> Cipher>
class TileWalk {
public:
    using Schedule = typename Cipher::Schedule;

    GPUCRYPT_TEAM TileWalk(const Cipher& cipher, const Schedule& schedule, const Job* jobs,
                           const Tile& tile)
        : cipher_(cipher),
          schedule_(schedule),
          jobs_(jobs),
          tile_(tile),
          key_bytes_(cipher_key_bytes(Operation, jobs->key_bytes)) {}

    GPUCRYPT_TEAM void run() {
        const u32 length = jobs_->length;
        const u32 ragged = length % block_bytes;
        // Stealing needs the last whole block too.
        const u32 body = length - ragged - (xts && ragged != 0 ? block_bytes : 0);
        const u32 all_rows = divide_up(body, row_bytes);
        u32 first_row = tile_.part;
        rows_ = 1;
        if (all_rows != tile_.parts) {  // Spares a lone request the divisions.
            first_row = all_rows * tile_.part / tile_.parts;
            rows_ = all_rows * (tile_.part + 1) / tile_.parts - first_row;
        }
        first_block_ = first_row * Team::size;
        start_ = (first_block_ + Team::rank()) * block_bytes;
        end_ = body;

        // A single row can cross the bus while its tweak is made.
        u32 left = rows_ * tile_.jobs;
        const bool lone = xts && left == 1;
        const Block early = lone && start_ < end_ ? load_block(jobs_->src + start_) : Block{};

        // Lane N looks after job N, so one pass of the cipher starts all the tweaks.
        const Job& own = jobs_[min(Team::rank(), tile_.jobs - 1)];
        if constexpr (xts) {
            seed_ = cipher_.template encrypt_tweak<Team>(schedule_, key_bytes_, own.iv,
                                                         tile_.jobs == 1);
            seed_ = jump_tweak(seed_, first_block_);
        }
        GPUCRYPT_NO_UNROLL
        for (; left % wide != 0; --left) {
            crypt_rows<1>(lone, early);
        }
        GPUCRYPT_NO_UNROLL
        for (; left != 0; left -= wide) {
            crypt_rows<wide>(false, {});
        }
        if (ragged != 0 && tile_.part + 1 == tile_.parts && Team::rank() < tile_.jobs) {
            finish(own, body, ragged);
        }
    }

private:
    static constexpr bool xts = is_xts(Operation);
    static constexpr bool inverse = decrypts(Operation);
    static constexpr u32 row_bytes = Team::size * block_bytes;
    static constexpr u32 wide = 4;

    [[nodiscard]] GPUCRYPT_TEAM Block crypt_one(const Block& in) const {
        Block blocks[1] = {in};
        cipher_.template crypt<Team, inverse>(schedule_, key_bytes_, blocks);
        return blocks[0];
    }

    GPUCRYPT_TEAM void start_job() {
        const Job& job = jobs_[job_];
        src_ = job.src;
        dst_ = job.dst;
        offset_ = start_;
        if constexpr (xts) {
            sequence_ = step_tweak(shuffle_block<Team>(seed_, job_), Team::rank());
        } else if constexpr (Operation == Op::ctr) {
            sequence_ = step_counter(reverse_bytes(job.iv), first_block_ + Team::rank());
        }
        rows_left_ = rows_;
        ++job_;
    }

    template <u32 Count>
    GPUCRYPT_TEAM void crypt_rows(bool loaded, const Block& early) {
        Block state[Count];
        Block mask[Count];  // XORed into the cipher's output
        u8* out[Count];
        [[maybe_unused]] bool first[Count];

        // Nothing here uses what it loads, so that all the loads are under way at once.
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            first[i] = rows_left_ == 0;
            if (first[i]) {
                start_job();
            }
            const bool live = offset_ < end_;
            const Block in = live && !loaded ? load_block(src_ + offset_) : early;
            out[i] = live ? dst_ + offset_ : nullptr;
            offset_ += row_bytes;
            --rows_left_;
            state[i] = in;
            mask[i] = {};
            if constexpr (xts) {
                mask[i] = sequence_;
                sequence_ = step_tweak(sequence_, Team::size);
            } else if constexpr (Operation == Op::ctr) {
                state[i] = reverse_bytes(sequence_);
                mask[i] = in;
                sequence_ = step_counter(sequence_, Team::size);
            } else if constexpr (Operation == Op::cbc_decrypt) {
                mask[i] = jobs_[job_ - 1].iv;
            }
        }
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            if constexpr (xts) {
                state[i] = state[i] ^ mask[i];
            } else if constexpr (Operation == Op::cbc_decrypt) {
                // Lane 0 gets the end of this row, which is what it needs for the next.
                const Block before =
                    shuffle_block<Team>(state[i], (Team::rank() + Team::size - 1) % Team::size);
                if (Team::rank() != 0) {
                    mask[i] = before;
                } else if (!first[i]) {
                    mask[i] = sequence_;
                }
                sequence_ = before;
            }
        }
        if constexpr (Operation != Op::copy) {
            cipher_.template crypt<Team, inverse>(schedule_, key_bytes_, state);
        }
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            if (out[i] != nullptr) {
                store_block(out[i], state[i] ^ mask[i]);
            }
        }
    }

    /// One lane handles what follows the first `body` bytes of its job.
    GPUCRYPT_TEAM void finish(const Job& job, u32 body, u32 ragged) const {
        const u8* src = job.src + body;
        u8* dst = job.dst + body;
        if constexpr (xts) {
            const Block early = jump_tweak(seed_, body / block_bytes - first_block_);
            const Block late = step_tweak(early, 1);
            const Block stolen = crypt_tweaked(load_block(src), inverse ? late : early);
            const Block joined = load_partial(stolen, src + block_bytes, ragged);
            store_partial(dst + block_bytes, stolen, ragged);
            store_block(dst, crypt_tweaked(joined, inverse ? early : late));
        } else if constexpr (Operation == Op::ctr) {
            const Block counter =
                reverse_bytes(step_counter(reverse_bytes(job.iv), body / block_bytes));
            const Block stream = crypt_one(counter);
            store_partial(dst, load_partial({}, src, ragged) ^ stream, ragged);
        }
    }

    [[nodiscard]] GPUCRYPT_TEAM Block crypt_tweaked(const Block& in, const Block& tweak) const {
        return crypt_one(in ^ tweak) ^ tweak;
    }

    const Cipher& cipher_;
    const Schedule& schedule_;
    const Job* jobs_;
    Tile tile_;
    u32 key_bytes_;

    // The same in every job of the tile.
    u32 rows_ = 0;
    u32 first_block_ = 0;
    u32 start_ = 0;
    u32 end_ = 0;
    Block seed_{};

    // The place that the walk has reached.
    u32 job_ = 0;
    u32 rows_left_ = 0;
    u32 offset_ = 0;
    const u8* src_ = nullptr;
    u8* dst_ = nullptr;
    Block sequence_{};  ///< The tweak, the counter or the last ciphertext.
};

/// `schedule` holds the jobs' key, and there are at most Team::size of them.
template <class Team, BlockCipher<Team> Cipher>
GPUCRYPT_TEAM void crypt_xts_tile(const Cipher& cipher, const typename Cipher::Schedule& schedule,
                                  const Job* jobs, const Tile& tile) {
    if (jobs->op == Op::xts_encrypt) {
        TileWalk<Op::xts_encrypt, Team, Cipher>(cipher, schedule, jobs, tile).run();
    } else {
        TileWalk<Op::xts_decrypt, Team, Cipher>(cipher, schedule, jobs, tile).run();
    }
}

/// The same, for any mode.
template <class Team, BlockCipher<Team> Cipher>
GPUCRYPT_TEAM void crypt_tile(const Cipher& cipher, const typename Cipher::Schedule& schedule,
                              const Job* jobs, const Tile& tile) {
    switch (jobs->op) {
        case Op::copy:
            return TileWalk<Op::copy, Team, Cipher>(cipher, schedule, jobs, tile).run();
        case Op::xts_encrypt:
        case Op::xts_decrypt:
            return crypt_xts_tile<Team>(cipher, schedule, jobs, tile);
        case Op::cbc_decrypt:
            return TileWalk<Op::cbc_decrypt, Team, Cipher>(cipher, schedule, jobs, tile).run();
        case Op::ecb_encrypt:
            return TileWalk<Op::ecb_encrypt, Team, Cipher>(cipher, schedule, jobs, tile).run();
        case Op::ecb_decrypt:
            return TileWalk<Op::ecb_decrypt, Team, Cipher>(cipher, schedule, jobs, tile).run();
        case Op::ctr:
            return TileWalk<Op::ctr, Team, Cipher>(cipher, schedule, jobs, tile).run();
        case Op::cbc_encrypt:  // See chain.h.
            return;
    }
}

}  // namespace gpucrypt
