// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The modes whose blocks are independent: all but CBC encryption.
// A row is one block for each lane, so a team reads and writes whole cache lines.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"
#include "ctr_xts_kernels/modes/sequences.h"
#include "ctr_xts_kernels/team_key.h"

namespace gpucrypt {

/// The tile's terms are added to `sums`.
struct TileWork {
    const Job& job;
    Sums& sums;
    Tile tile;
    const u64& key_sum;
};

/// Walks the rows of a tile. `Mode` is the mode's encryption.
/// Both directions and both sides share one copy of the cipher's code.
template <Op Mode, CipherId Id, class Team, BlockCipher<Team> Cipher>
class TileWalk {
public:
    using Schedules = BothSides<typename Cipher::Schedule>;

    GPUCRYPT_TEAM TileWalk(const Cipher& cipher, const Schedules& schedules, const TileWork& work)
        : cipher_(cipher),
          schedules_(schedules),
          job_(work.job),
          sums_(work.sums),
          tile_(work.tile),
          key_sum_(work.key_sum) {}

    GPUCRYPT_TEAM void run() {
        // Stealing needs the last whole block too.
        body_blocks_ = job_.length / block_bytes - (xts && ragged() != 0 ? 1 : 0);
        const u32 unit = cbc ? min(1U << sector_shift(), body_blocks_) : Team::size;
        const u32 units = divide_up(body_blocks_, unit);
        u32 first = tile_.part;
        u32 end = first + 1;
        if (units != tile_.parts) {  // Spares a lone request the divisions.
            first = units * tile_.part / tile_.parts;
            end = units * (tile_.part + 1) / tile_.parts;
        }
        end *= unit;
        // One pass of the cipher starts the tweaks of a sector in each lane.
        u32 next = first * unit;
        GPUCRYPT_NO_UNROLL
        do {
            const u32 from = next;
            next = min(end, (sector_of(next) + Team::size) << sector_shift());
            crypt_sectors(from, next);
        } while (next != end);
        if constexpr (xts || ctr) {
            if (ragged() != 0 && tile_.part + 1 == tile_.parts) {
                finish();
            }
        }
    }

private:
    static constexpr bool xts = Mode == Op::xts_encrypt;
    static constexpr bool cbc = Mode == Op::cbc_encrypt;
    static constexpr bool ctr = Mode == Op::ctr;
    static constexpr u32 wide = 4;

    /// How far one side has got. The check side's `block` is the place of its terms in the sums.
    struct Cursor {
        u32 first = 0;  ///< The block at which it began these sectors.
        u32 last = 0;   ///< The last of them, counted from the first.
        u32 block = 0;
        Block sequence{};  ///< The tweak, the counter or the last ciphertext.
        Block start{};     ///< Rank N has the first tweak, or for CBC the IV, of the Nth sector.
    };

    // Each use reads these from the job again, which the compiler may not skip. One wrong value
    // in a register would mislead both sides alike, and a wrong value in the job shows in the sums.
    [[nodiscard]] GPUCRYPT_TEAM u32 ragged() const {
        return load_word<u32>(&job_.length) % block_bytes;
    }
    [[nodiscard]] GPUCRYPT_TEAM bool is_decryption() const {
        return Mode != Op::copy && !ctr && decrypts(static_cast<Op>(load_word<u8>(&job_.op)));
    }
    [[nodiscard]] GPUCRYPT_TEAM bool is_inverse(Side side) const {
        return is_decryption() == (side == work_side);
    }
    [[nodiscard]] GPUCRYPT_TEAM u64 seed() const {
        constexpr auto inverse = static_cast<Op>(static_cast<u8>(Mode) + 1);
        return is_decryption() ? seed_for(key_sum_, inverse, Id) : seed_for(key_sum_, Mode, Id);
    }

    /// Of a sector's blocks. A job that is no run counts as part of one large sector.
    [[nodiscard]] GPUCRYPT_TEAM u32 sector_shift() const {
        static_assert(max_length / block_bytes < 1 << 15);
        const u32 shift = xts || cbc ? load_word<u8>(&job_.sector_shift) : 0;
        return shift != 0 ? shift - 4 : 15;
    }

    [[nodiscard]] GPUCRYPT_TEAM u32 sector_of(u32 block) const { return block >> sector_shift(); }
    [[nodiscard]] GPUCRYPT_TEAM u32 within_sector(u32 block) const {
        return block & ((1U << sector_shift()) - 1);
    }
    /// Whether a lane's block is in the first row of its sector that we do.
    [[nodiscard]] GPUCRYPT_TEAM bool starts_sector(Side side, u32 block) const {
        return block - cursors_[side].first < Team::size || within_sector(block) < Team::size;
    }
    /// The lane that has the first tweak, or the IV, of this block's sector.
    [[nodiscard]] GPUCRYPT_TEAM u32 holder_of(Side side, u32 block) const {
        return mirrored<Team>(side, sector_of(block) - sector_of(cursors_[side].first));
    }

    [[nodiscard]] GPUCRYPT_TEAM Block load(u32 block) const {
        return block < body_blocks_ ? load_block(job_.src + block * block_bytes) : Block{};
    }

    template <u32 Count>
    GPUCRYPT_TEAM void crypt(Side side, Block (&blocks)[Count]) const {
        if constexpr (Mode != Op::copy && !ctr) {
            if (is_inverse(side)) {
                return cipher_.template crypt<Team, true>(side, schedules_.on[side], blocks);
            }
        }
        if constexpr (Mode != Op::copy) {
            cipher_.template crypt<Team, false>(side, schedules_.on[side], blocks);
        }
    }

    /// From `first` to `end`, which is a sector for each lane at most.
    GPUCRYPT_TEAM void crypt_sectors(u32 first, u32 end) {
        u32 left = divide_up(end - first, Team::size);
        begin<work_side>(first, end);
        begin<check_side>(first, end);
        // A single row can cross the bus while its tweaks are made.
        const bool lone = xts && left == 1;
        const Block early = lone ? load(cursors_[work_side].block) : Block{};
        if constexpr (xts || cbc) {
            start_sectors();
        }
        GPUCRYPT_NO_UNROLL
        for (; left % wide != 0; --left) {
            crypt_rows<1>(lone, early);
        }
        GPUCRYPT_NO_UNROLL
        for (; left != 0; left -= wide) {
            crypt_rows<wide>(false, {});
        }
    }

    /// A wrong `first` or `end` leaves blocks out of the sums, or gives them another's IV.
    template <Side On>
    GPUCRYPT_TEAM void begin(u32 first, u32 end) {
        Cursor& at = cursors_[On];
        at.first = copy_for<Team>(On, first);
        at.last = at.first == end ? 0 : sector_of(end - 1) - sector_of(at.first);
        at.block = at.first + rank_on<Team>(On);
    }

    /// Rank N starts the Nth sector. A run's IVs cross the bus once, and the check side puts the
    /// very copy that it uses into the seed of that sector's input.
    GPUCRYPT_TEAM void start_sectors() {
        const Cursor& work = cursors_[work_side];
        const bool is_run = job_.sector_shift != 0;
        const u32 sector = sector_of(work.first) + min(Team::rank(), work.last);
        const Block loaded =
            is_run ? load_block(job_.src + job_.length + sector * block_bytes) : job_.iv;
        start<work_side>(loaded);
        const Block copy = is_run ? cross_over<Team>(loaded) : job_.iv;
        iv_seed_ = is_run ? gpucrypt_iv_seed(half_of(copy, 0), half_of(copy, 1)) : 0;
        start<check_side>(copy);
    }

    template <Side On>
    GPUCRYPT_TEAM void start(const Block& iv) {
        Cursor& at = cursors_[On];
        if constexpr (xts) {
            const Block tweak =
                cipher_.template encrypt_tweak<Team>(On, schedules_.on[On], iv, at.last == 0);
            const bool in_first = min(rank_on<Team>(On), at.last) == 0;
            at.start = jump_tweak(tweak, in_first ? within_sector(at.first) : 0);
        } else {
            at.start = iv;
        }
    }

    /// Moves a side to its next row, and returns the lane's block there.
    /// Sets `sequence` to that block's tweak or counter.
    template <Side On>
    GPUCRYPT_TEAM u32 next_row(Block& sequence) {
        Cursor& at = cursors_[On];
        const u32 block = at.block;
        at.block += Team::size;
        if constexpr (xts) {
            if (starts_sector(On, block)) {
                at.sequence = step_tweak(shuffle_block<Team>(at.start, holder_of(On, block)),
                                         rank_on<Team>(On));
            }
            sequence = at.sequence;
            at.sequence = step_tweak(at.sequence, Team::size);
        } else if constexpr (ctr) {
            sequence = reverse_bytes(step_counter(reverse_bytes(job_.iv), block));
        }
        return block;
    }

    /// The block before the lane's own in a sector's ciphertext. Call it for each row in turn.
    template <Side On>
    GPUCRYPT_TEAM Block previous(u32 block, const Block& own) {
        Cursor& at = cursors_[On];
        const u32 rank = rank_on<Team>(On);
        const Block iv = shuffle_block<Team>(at.start, holder_of(On, block));
        const Block carried = starts_sector(On, block) ? iv : at.sequence;
        // Rank 0 gets the end of this row, which is what it needs for the next.
        at.sequence = shuffle_block<Team>(own, mirrored<Team>(On, (rank - 1) % Team::size));
        return rank == 0 ? carried : at.sequence;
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

    GPUCRYPT_TEAM void add(u64& sum, u64 seed, u32 place, const Block& block) const {
        add_terms<Team>(sum, place < body_blocks_ ? term_of(block, seed, place) : 0);
    }

    [[nodiscard]] GPUCRYPT_TEAM u64 input_seed(u32 place) const {
        const u32 holder = holder_of(check_side, place);
        return seed() +
               (u64{Team::shuffle(iv_seed_ >> 32, holder)} << 32 | Team::shuffle(iv_seed_, holder));
    }

    template <u32 Count>
    GPUCRYPT_TEAM void crypt_rows(bool loaded, const Block& early) {
        Block state[Count];
        Block mask[Count] = {};
        u32 places[Count];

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
            add(sums_.input, input_seed(places[i]), places[i], state[i] ^ mask[i]);
        }
    }

    /// Stores a result, and sets the check side to work on it. That side sums the very copy that
    /// it inverts, so a change to either copy shows.
    GPUCRYPT_TEAM void hand_over(u32& place, Block& state, Block& mask) {
        const Block result = state ^ mask;
        if (place < body_blocks_) {
            store_block(job_.dst + place * block_bytes, result);
        }
        state = cross_over<Team>(result);
        if constexpr (cbc) {
            mask = cross_over<Team>(mask);
        }
        place = next_row<check_side>(mask);
        add(sums_.result, seed(), place, state);
        enter(state, mask);
    }

    /// The bytes of a job that follow its body: for XTS a whole block, and then part of one.
    struct End {
        Block whole[1];
        Block part;
    };

    /// One lane on each side handles the end of a job, which is no run.
    GPUCRYPT_TEAM void finish() const {
        const bool works = Team::rank() == 0;
        const u32 whole_at = body_blocks_ * block_bytes;
        const u32 part_at = whole_at + (xts ? block_bytes : 0);
        End end{{xts && works ? load_block(job_.src + whole_at) : Block{}},
                load_partial(job_.src + part_at, works ? ragged() : 0)};
        GPUCRYPT_NO_UNROLL
        for (Side side = work_side;; side = check_side) {
            crypt_end(side, end, first_bytes(ragged()));
            if (side == check_side) {
                break;
            }
            if (xts && works) {
                store_block(job_.dst + whole_at, end.whole[0]);
            }
            store_partial(job_.dst + part_at, end.part, works ? ragged() : 0);
            end = {{cross_over<Team>(end.whole[0])}, cross_over<Team>(end.part)};
            add_end(sums_.result, end);
        }
        add_end(sums_.input, end);
    }

    GPUCRYPT_TEAM void crypt_end(Side side, End& end, const Block& kept) const {
        Block& whole = end.whole[0];
        if constexpr (xts) {
            const Block first =
                side == work_side ? cursors_[work_side].start : cursors_[check_side].start;
            const u32 from =
                side == work_side ? cursors_[work_side].first : cursors_[check_side].first;
            const Block early = jump_tweak(first, within_sector(body_blocks_ - from));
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
            whole = reverse_bytes(step_counter(reverse_bytes(job_.iv), body_blocks_));
            crypt(side, end.whole);
            end.part = end.part ^ (whole & kept);
        }
    }

    GPUCRYPT_TEAM void add_end(u64& sum, const End& end) const {
        if (rank_on<Team>(check_side) == 0) {
            add_term(sum, (xts ? term_of(end.whole[0], seed(), body_blocks_) : 0) ^
                              term_of(end.part, seed(), body_blocks_ + (xts ? 1 : 0)));
        }
    }

    const Cipher& cipher_;
    const Schedules& schedules_;
    const Job& job_;
    Sums& sums_;
    Tile tile_;
    const u64& key_sum_;

    u32 body_blocks_ = 0;
    u64 iv_seed_ = 0;
    Cursor cursors_[sides];
};

/// `schedules` hold the job's key.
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
    switch (work.job.op) {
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
