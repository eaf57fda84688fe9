// SPDX-License-Identifier: GPL-2.0-only OR MIT
// One trial of flips.h, for the host or the GPU. It takes the order, the key and all that a group
// keeps of a cell as plain bytes, so a value that is added to any of them is flipped too.
#pragma once

#include "gpu_worker/resident/cell.h"
#include "tests/faults/flips.h"

namespace gpucrypt::test {

/// The includer defines it, to call FlipTrial::note_side.
GPUCRYPT_TEAM void note_side(Side side);

template <class Cipher>
struct Watched : Cipher {
    using Schedule = typename Cipher::Schedule;

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, KeyWords& key, u32 bytes) const {
        note_side(side);
        Cipher::template expand<Team>(side, schedule, key, bytes);
    }

    template <class Team, bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(Side side, const Schedule& schedule,
                                            const Block& block) const {
        note_side(side);
        return Cipher::template crypt<Team, Inverse>(side, schedule, block);
    }
};

/// In shared memory. It also stands for the group's warps, which one team plays in turn.
template <class Lanes>
class FlipTrial {
public:
    using Team = Lanes;
    using Ciphers = WrappedCiphers<Watched>;

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) { ciphers_.fill(thread, threads); }

    /// `cell` is room for a copy of the case.
    GPUCRYPT_TEAM void run(const FlipCase& given, FlipCase& cell, const Flip& flip,
                           FlipOutcome& outcome) {
        constexpr u32 used = offsetof(FlipCase, data) + FlipCase::most_rows * row_bytes;
        for (u32 at = Team::rank() * block_bytes; at < used; at += Team::size * block_bytes) {
            store_block(reinterpret_cast<u8*>(&cell) + at,
                        load_block(reinterpret_cast<const u8*>(&given) + at));
        }
        if (Team::rank() == 0) {
            cache_ = {};
            state_ = {};
            cell_ = &cell;
            flip_ = flip;
            moments_ = stages_ = 0;
        }
        reach_moment();
        const resident::Cell parts{&cell.order, &cell.receipt, cell.data, 0};
        const u32 status = resident::CellWork<FlipTrial, Ciphers>(
                               {ciphers_, cache_, &key_, 1, &cell.slot, 1}, 0, state_)
                               .run(*this, parts);
        Team::sync();
        if (Team::rank() == 0) {
            resident::write_receipt(parts, status);
            describe(given, outcome);
        }
    }

    template <class Work>
    GPUCRYPT_TEAM void each(const Work& work) {
        changes_ = 0;
        last_side_ = work_side;
        GPUCRYPT_NO_UNROLL
        for (u32 warp = 0; warp < cell_rows; ++warp) {
            Team::sync();
            work(warp, kept_[warp][Team::rank()]);
        }
        // The later turns of a CBC encryption have no row.
        if (stages_ < 5 + FlipCase::most_rows) {
            reach_moment();
        }
        if (Team::rank() == 0) {
            ++stages_;
        }
        Team::sync();
    }

    template <class Work>
    GPUCRYPT_TEAM void last(const Work& work) const {
        work();
    }

    /// A side's first lane is among those that call the cipher.
    GPUCRYPT_TEAM void note_side(Side side) {
        if (Team::rank() == (side == work_side ? 0 : Team::size - 1) && side != last_side_) {
            last_side_ = side;
            if (++changes_ <= 2) {
                strike_if_due();
            }
        }
    }

private:
    using Key = ExpandedKey<Ciphers>;

    GPUCRYPT_TEAM void reach_moment() {
        Team::sync();
        if (Team::rank() == 0) {
            strike_if_due();
        }
        Team::sync();
    }

    GPUCRYPT_TEAM void strike_if_due() {
        if (moments_++ == flip_.moment) {
            walk(flip_.bit);
        }
    }

    /// Flips a bit if there is one with that number, and returns how many there are. Each side has
    /// its own schedules, which injection_test.cpp damages. Rows that are not used are left out.
    GPUCRYPT_TEAM u32 walk(u32 bit) {
        u32 count = 0;
        const auto visit = [&](void* from, const void* to) {
            const u32 bytes = static_cast<const u8*>(to) - static_cast<u8*>(from);
            if (const u32 at = bit / 8 - count; at < bytes) {
                static_cast<volatile u8*>(from)[at] = static_cast<u8*>(from)[at] ^ 1U << bit % 8;
            }
            count += bytes;
        };
        constexpr u32 rows = FlipCase::most_rows;
        RowState& shared = state_.rows;
        visit(&cell_->order, cell_->order.ivs + rows);
        visit(&cell_->slot, &cell_->slot.generation + 1);
        visit(&key_.parts + 1, &key_ + 1);
        for (Plan& plan : shared.plans) {
            visit(plan.starts, plan.starts + rows);
            visit(&plan.starts + 1, &plan + 1);
        }
        visit(&shared.plans + 1, shared.seeds + rows);
        visit(&shared.sums + 1, &state_ + 1);
        return 8 * count;
    }

    GPUCRYPT_TEAM void describe(const FlipCase& given, FlipOutcome& outcome) {
        outcome.bits = walk(Flip::none);
        outcome.moments = moments_;
        outcome.receipt = load_word<u64>(&cell_->receipt.word);
        for (u32 row = 0; row < FlipCase::most_rows; ++row) {
            u64 sum = 0;
            GPUCRYPT_NO_UNROLL
            for (u32 place = 0; place < row_blocks; ++place) {
                sum ^= term_of(load_block(cell_->data + row * row_bytes + place * block_bytes),
                               given.seeds[row], place);
            }
            outcome.sums_of_memory[row] = sum;
            outcome.sums[row] = {load_word<u64>(&cell_->receipt.sums[row].input),
                                 load_word<u64>(&cell_->receipt.sums[row].result)};
        }
    }

    Ciphers ciphers_;
    Key key_;
    resident::KeyCache cache_;
    resident::CellState state_;
    Block kept_[cell_rows][Team::size];
    FlipCase* cell_;
    Flip flip_;
    u32 moments_;
    u32 stages_;
    u32 changes_;
    Side last_side_;
};

}  // namespace gpucrypt::test
