// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The modes whose blocks are independent: all but CBC encryption.
// A row is one block for each lane, so a team reads and writes whole cache lines.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"
#include "ctr_xts_kernels/modes/sequences.h"

namespace gpucrypt {

/// A tile has at most Team::size jobs. Its terms are added to their `sums`.
struct TileWork {
    const Job* jobs;
    Sums* sums;
    Tile tile;
    const u64& key_sum;
};

/// Walks the rows of a tile, job after job. `Mode` is the mode's encryption.
/// Both directions and both sides share one copy of the cipher's code.
template <Op Mode, CipherId Id, class Team, BlockCipher<Team> Cipher>
class TileWalk {
public:
    using Schedules = BothSides<typename Cipher::Schedule>;

    GPUCRYPT_TEAM TileWalk(const Cipher& cipher, const Schedules& schedules, const TileWork& work)
        : cipher_(cipher),
          schedules_(schedules),
          jobs_(work.jobs),
          sums_(work.sums),
          tile_(work.tile),
          key_sum_(work.key_sum) {}

    GPUCRYPT_TEAM void run() {
        const u32 ragged = jobs_->length % block_bytes;
        // Stealing needs the last whole block too.
        body_blocks_ = jobs_->length / block_bytes - (xts && ragged != 0 ? 1 : 0);
        const u32 all_rows = divide_up(body_blocks_, Team::size);
        u32 first_row = tile_.part;
        rows_ = 1;
        if (all_rows != tile_.parts) {  // Spares a lone request the divisions.
            first_row = all_rows * tile_.part / tile_.parts;
            rows_ = all_rows * (tile_.part + 1) / tile_.parts - first_row;
        }
        first_block_ = first_row * Team::size;

        // A single row can cross the bus while its tweaks are made.
        u32 left = rows_ * tile_.jobs;
        const bool lone = xts && left == 1;
        const Block early = lone ? load({0, first_block_ + Team::rank(), true}) : Block{};
        if constexpr (xts) {
            start_tweaks<work_side>();
            start_tweaks<check_side>();
        }
        GPUCRYPT_NO_UNROLL
        for (; left % wide != 0; --left) {
            crypt_rows<1>(lone, early);
        }
        GPUCRYPT_NO_UNROLL
        for (; left != 0; left -= wide) {
            crypt_rows<wide>(false, {});
        }
        if constexpr (xts || ctr) {
            if (ragged != 0 && tile_.part + 1 == tile_.parts) {
                finish(ragged);
            }
        }
    }

private:
    static constexpr bool xts = Mode == Op::xts_encrypt;
    static constexpr bool cbc = Mode == Op::cbc_encrypt;
    static constexpr bool ctr = Mode == Op::ctr;
    static constexpr u32 wide = 4;

    /// Where a lane's block of a row belongs.
    struct Place {
        u32 job;
        u32 block;
        bool starts_job;
    };

    /// How far one side has got.
    struct Cursor {
        u32 next_job = 0;
        u32 rows_left = 0;
        u32 block = 0;
        Block sequence{};     ///< The tweak, the counter or the last ciphertext.
        Block first_tweak{};  ///< Rank N has that of job N.
    };

    // Each use reads these from the job again. One wrong value in a register would mislead
    // both sides alike, and a wrong value in the job shows in the sums.
    [[nodiscard]] GPUCRYPT_TEAM u32 key_bytes() const {
        return cipher_key_bytes(Mode, jobs_->key_bytes);
    }
    [[nodiscard]] GPUCRYPT_TEAM bool is_inverse(Side side) const {
        return decrypts(jobs_->op) == (side == work_side);
    }
    [[nodiscard]] GPUCRYPT_TEAM u64 seed() const {
        const auto op = static_cast<Op>(static_cast<u8>(Mode) + (decrypts(jobs_->op) ? 1 : 0));
        return gpucrypt_seed(Mode == Op::copy ? 0 : key_sum_, operation_number(op, Id));
    }

    /// The job whose tweak and ragged end the calling lane looks after.
    [[nodiscard]] GPUCRYPT_TEAM u32 own_job(Side side) const {
        return min(rank_on<Team>(side), tile_.jobs - 1);
    }

    [[nodiscard]] GPUCRYPT_TEAM Block load(const Place& place) const {
        return place.block < body_blocks_
                   ? load_block(jobs_[place.job].src + place.block * block_bytes)
                   : Block{};
    }

    template <u32 Count>
    GPUCRYPT_TEAM void crypt(Side side, Block (&blocks)[Count]) const {
        if constexpr (Mode != Op::copy && !ctr) {
            if (is_inverse(side)) {
                return cipher_.template crypt<Team, true>(side, schedules_.on[side], key_bytes(),
                                                          blocks);
            }
        }
        if constexpr (Mode != Op::copy) {
            cipher_.template crypt<Team, false>(side, schedules_.on[side], key_bytes(), blocks);
        }
    }

    /// One pass of the cipher starts the tweaks of all the jobs.
    template <Side On>
    GPUCRYPT_TEAM void start_tweaks() {
        const Block tweak = cipher_.template encrypt_tweak<Team>(
            On, schedules_.on[On], key_bytes(), jobs_[own_job(On)].iv, tile_.jobs == 1);
        cursors_[On].first_tweak = jump_tweak(tweak, first_block_);
    }

    /// Moves a side to its next row, and sets `sequence` to the lane's tweak or counter there.
    template <Side On>
    GPUCRYPT_TEAM Place next_row(Block& sequence) {
        Cursor& at = cursors_[On];
        const bool starts_job = at.rows_left == 0;
        if (starts_job) {
            at.block = first_block_ + rank_on<Team>(On);
            if constexpr (xts) {
                const u32 holder = mirrored<Team>(On, at.next_job);
                at.sequence =
                    step_tweak(shuffle_block<Team>(at.first_tweak, holder), rank_on<Team>(On));
            } else if constexpr (ctr) {
                at.sequence = step_counter(reverse_bytes(jobs_[at.next_job].iv), at.block);
            }
            at.rows_left = rows_;
            ++at.next_job;
        }
        const Place place{at.next_job - 1, at.block, starts_job};
        at.block += Team::size;
        --at.rows_left;
        if constexpr (xts) {
            sequence = at.sequence;
            at.sequence = step_tweak(at.sequence, Team::size);
        } else if constexpr (ctr) {
            sequence = reverse_bytes(at.sequence);
            at.sequence = step_counter(at.sequence, Team::size);
        }
        return place;
    }

    /// The block before the lane's own in a job's ciphertext. Call it for each row in turn.
    template <Side On>
    GPUCRYPT_TEAM Block previous(const Place& place, const Block& own) {
        const u32 rank = rank_on<Team>(On);
        const Block carried = place.starts_job ? jobs_[place.job].iv : cursors_[On].sequence;
        // Rank 0 gets the end of this row, which is what it needs for the next.
        cursors_[On].sequence =
            shuffle_block<Team>(own, mirrored<Team>(On, (rank - 1) % Team::size));
        return rank == 0 ? carried : cursors_[On].sequence;
    }

    /// Given a block and its sequence, leaves the cipher's input and what its output is XORed with.
    static GPUCRYPT_TEAM void enter(Block& state, Block& mask) {
        if constexpr (ctr) {
            const Block counter = mask;
            mask = state;
            state = counter;
        } else {
            state = state ^ mask;
        }
    }

    GPUCRYPT_TEAM void add(u64& sum, const Place& place, const Block& block) const {
        add_terms<Team>(sum, place.block < body_blocks_ ? term_of(block, seed(), place.block) : 0);
    }

    template <u32 Count>
    GPUCRYPT_TEAM void crypt_rows(bool loaded, const Block& early) {
        Block state[Count];
        Block mask[Count] = {};
        Place places[Count];

        // Nothing here uses what it loads, so that all the loads are under way at once.
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            places[i] = next_row<work_side>(mask[i]);
            state[i] = loaded ? early : load(places[i]);
        }
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            if constexpr (cbc) {
                mask[i] = previous<work_side>(places[i], state[i]);
            } else {
                enter(state[i], mask[i]);
            }
        }
        GPUCRYPT_NO_UNROLL
        for (Side side = work_side;; side = check_side) {
            crypt(side, state);
            if (side == check_side) {
                break;
            }
            GPUCRYPT_UNROLL
            for (u32 i = 0; i < Count; ++i) {
                hand_over(places[i], state[i], mask[i]);
            }
        }
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < Count; ++i) {
            if constexpr (cbc) {
                // The mask was the work side's. If it was right, this cancels it.
                mask[i] = mask[i] ^ previous<check_side>(places[i], state[i]);
            }
            add(sums_[places[i].job].input, places[i], state[i] ^ mask[i]);
        }
    }

    /// Stores a result, and sets the check side to work on it. That side sums the very copy that
    /// it inverts, so a change to either copy shows.
    GPUCRYPT_TEAM void hand_over(Place& place, Block& state, Block& mask) {
        const Block result = state ^ mask;
        if (place.block < body_blocks_) {
            store_block(jobs_[place.job].dst + place.block * block_bytes, result);
        }
        state = cross_over<Team>(result);
        if constexpr (cbc) {
            mask = cross_over<Team>(mask);
        }
        place = next_row<check_side>(mask);
        add(sums_[place.job].result, place, state);
        enter(state, mask);
    }

    /// The bytes of a job that follow its body: for XTS a whole block, and then part of one.
    struct End {
        Block whole[1];
        Block part;
    };

    /// One lane on each side handles the end of each job.
    GPUCRYPT_TEAM void finish(u32 ragged) const {
        const Job& job = jobs_[own_job(work_side)];
        const bool works = Team::rank() < tile_.jobs;
        const u32 whole_at = body_blocks_ * block_bytes;
        const u32 part_at = whole_at + (xts ? block_bytes : 0);
        End end{{xts && works ? load_block(job.src + whole_at) : Block{}},
                load_partial(job.src + part_at, works ? ragged : 0)};
        Sums& sums = sums_[own_job(check_side)];
        GPUCRYPT_NO_UNROLL
        for (Side side = work_side;; side = check_side) {
            crypt_end(side, end, first_bytes(ragged));
            if (side == check_side) {
                break;
            }
            if (xts && works) {
                store_block(job.dst + whole_at, end.whole[0]);
            }
            store_partial(job.dst + part_at, end.part, works ? ragged : 0);
            end = {{cross_over<Team>(end.whole[0])}, cross_over<Team>(end.part)};
            add_end(sums.result, end);
        }
        add_end(sums.input, end);
    }

    GPUCRYPT_TEAM void crypt_end(Side side, End& end, const Block& kept) const {
        Block& whole = end.whole[0];
        if constexpr (xts) {
            const Block first = side == work_side ? cursors_[work_side].first_tweak
                                                  : cursors_[check_side].first_tweak;
            const Block early = jump_tweak(first, body_blocks_ - first_block_);
            GPUCRYPT_NO_UNROLL
            for (u32 turn = 0; turn < 2; ++turn) {
                const Block tweak = step_tweak(early, is_inverse(side) ? 1 - turn : turn);
                whole = whole ^ tweak;
                crypt(side, end.whole);
                whole = whole ^ tweak;
                const Block stolen = turn == 0 ? (whole ^ end.part) & kept : Block{};
                whole = whole ^ stolen;
                end.part = end.part ^ stolen;
            }
        } else {
            whole =
                reverse_bytes(step_counter(reverse_bytes(jobs_[own_job(side)].iv), body_blocks_));
            crypt(side, end.whole);
            end.part = end.part ^ (whole & kept);
        }
    }

    GPUCRYPT_TEAM void add_end(u64& sum, const End& end) const {
        if (rank_on<Team>(check_side) < tile_.jobs) {
            add_term(sum, (xts ? term_of(end.whole[0], seed(), body_blocks_) : 0) ^
                              term_of(end.part, seed(), body_blocks_ + (xts ? 1 : 0)));
        }
    }

    const Cipher& cipher_;
    const Schedules& schedules_;
    const Job* jobs_;
    Sums* sums_;
    Tile tile_;
    const u64& key_sum_;

    // The same in every job of the tile.
    u32 rows_ = 0;
    u32 first_block_ = 0;
    u32 body_blocks_ = 0;

    Cursor cursors_[sides];
};

/// `schedules` hold the jobs' key.
template <Op Mode, CipherId Id, class Team, BlockCipher<Team> Cipher>
GPUCRYPT_TEAM void walk_tile(const Cipher& cipher,
                             const BothSides<typename Cipher::Schedule>& schedules,
                             const TileWork& work) {
    TileWalk<Mode, Id, Team, Cipher>(cipher, schedules, work).run();
}

/// The same, for any mode.
template <CipherId Id, class Team, BlockCipher<Team> Cipher>
GPUCRYPT_TEAM void crypt_tile(const Cipher& cipher,
                              const BothSides<typename Cipher::Schedule>& schedules,
                              const TileWork& work) {
    switch (work.jobs->op) {
        case Op::copy:
            return walk_tile<Op::copy, Id, Team>(cipher, schedules, work);
        case Op::xts_encrypt:
        case Op::xts_decrypt:
            return walk_tile<Op::xts_encrypt, Id, Team>(cipher, schedules, work);
        case Op::cbc_decrypt:
            return walk_tile<Op::cbc_encrypt, Id, Team>(cipher, schedules, work);
        case Op::ecb_encrypt:
        case Op::ecb_decrypt:
            return walk_tile<Op::ecb_encrypt, Id, Team>(cipher, schedules, work);
        case Op::ctr:
            return walk_tile<Op::ctr, Id, Team>(cipher, schedules, work);
        case Op::cbc_encrypt:  // See chain.h.
            return;
    }
}

}  // namespace gpucrypt
