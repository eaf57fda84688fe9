// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The modes, for one row at a time. A team takes a row through the work side and then the check
// side, which share one copy of the cipher's code and nothing else.
#pragma once

#include "ctr_xts_kernels/expanded_key.h"
#include "ctr_xts_kernels/modes/sequences.h"

namespace gpucrypt {

/// All that one side knows of a cell.
struct Plan {
    /// Each row's IV. For XTS it becomes the first tweak, and for CBC the last ciphertext so far.
    Block starts[cell_rows];
    /// How many rows of its sector come before each.
    alignas(Block) u16 offsets[cell_rows];
    KeyUse use;
    u8 key;  ///< Its place among the expanded keys.
};

/// The state of one cell's rows, in shared memory.
struct RowState {
    Plan plans[sides];
    u64 seeds[cell_rows];
    Sums sums[cell_rows];
};

template <LaneTeam Team, class Ciphers>
class Rows {
public:
    GPUCRYPT_TEAM Rows(const Ciphers& ciphers, const ExpandedKey<Ciphers>* keys, u32 key_count,
                       RowState& state)
        : ciphers_(ciphers), keys_(keys), last_key_(key_count - 1), state_(state) {}

    /// A team does this for each side, before any row. The check side makes each seed from the very
    /// values that it goes on to use.
    GPUCRYPT_TEAM void start(Side side, u32 cell) const {
        Plan& plan = state_.plans[side];
        for (u32 row = rank_on<Team>(side); row < cell_rows; row += Team::size) {
            const Block iv = plan.starts[row];
            const u32 offset = plan.offsets[row];
            if (side == check_side) {
                state_.seeds[row] = gpucrypt_seed(
                    key_of(side).sum_for(plan.use), operation_number(plan.use.op, plan.use.cipher),
                    half_of(iv, 0), half_of(iv, 1), cell, row + 256 * offset);
            }
            if (is_xts(plan.use.op)) {
                plan.starts[row] = jump_tweak(crypt<false>(side, tweak_key, iv),
                                              offset % longest_sector_rows * row_blocks);
            }
        }
    }

    /// The rows of a CBC sector that is being encrypted take turns. All others have the first.
    [[nodiscard]] GPUCRYPT_TEAM u32 turns() const {
        return state_.plans[work_side].use.op == Op::cbc_encrypt ? cell_rows : 1;
    }
    [[nodiscard]] GPUCRYPT_TEAM u32 turn_of(u32 row) const {
        return state_.plans[work_side].offsets[row] & (turns() - 1);
    }

    /// Replaces the row at `data` by its result, and sets its sums. The caller has loaded the
    /// lane's `first` block, which can thus cross the bus while the tweaks are made.
    GPUCRYPT_TEAM void crypt_row(u32 row, u8* data, const Block& first) const {
        GPUCRYPT_NO_UNROLL
        for (u32 done = 0; done < row_blocks; done += Team::size) {
            u8* own = data + (done + Team::rank()) * block_bytes;
            Block block = done == 0 ? first : load_block(own);
            Block mask{};
            GPUCRYPT_NO_UNROLL
            for (u32 side = work_side; side < sides; ++side) {
                block = pass(Side{side}, row, done, block, mask);
                if (side == work_side) {
                    store_block(own, block);
                    // The check side sums the very copy that it inverts.
                    block = cross_over<Team>(block);
                    mask = cross_over<Team>(mask);
                }
                add(Side{side}, row, done, block);
            }
        }
    }

private:
    /// The rows of the longest request. This bounds the time that a wrong offset can take.
    static constexpr u32 longest_sector_rows = 512;

    [[nodiscard]] GPUCRYPT_TEAM const ExpandedKey<Ciphers>& key_of(Side side) const {
        return keys_[min(state_.plans[side].key, last_key_)];
    }

    template <bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(Side side, KeyRole role, const Block& block) const {
        return ciphers_.template crypt<Team, Inverse>(
            state_.plans[side].use.cipher, side, key_of(side).parts[side][role].schedule, block);
    }

    /// After the work side, `block` is the result. After the check side it should be the input.
    GPUCRYPT_TEAM void add(Side after, u32 row, u32 done, const Block& block) const {
        const u64 seed = state_.seeds[row] + (after == work_side ? 1 : 0);
        const u64 terms =
            xor_of_lanes<Team>(term_of(block, seed, done + rank_on<Team>(check_side)));
        if (Team::rank() == 0) {
            u64& sum = after == work_side ? state_.sums[row].result : state_.sums[row].input;
            sum = done == 0 ? terms : sum ^ terms;
        }
    }

    /// The ciphertext before the lane's `own`.
    static GPUCRYPT_TEAM Block previous(Side side, const Block& own, const Block& start) {
        const u32 rank = rank_on<Team>(side);
        const Block before =
            shuffle_block<Team>(own, mirrored<Team>(side, (rank - 1) % Team::size));
        return rank == 0 ? start : before;
    }

    /// One side's work on a block for each lane. In a CBC decryption the work side leaves the
    /// ciphertext that it has added in `mask`, since the check side has none to start from.
    GPUCRYPT_TEAM Block pass(Side side, u32 row, u32 done, const Block& in, Block& mask) const {
        Plan& plan = state_.plans[side];
        const Op op = plan.use.op;
        const bool cbc = op == Op::cbc_encrypt || op == Op::cbc_decrypt;
        const bool inverse = op != Op::ctr && decrypts(op) == (side == work_side);
        const bool serial = op == Op::cbc_encrypt && side == work_side;
        const bool continues = op == Op::cbc_encrypt && done == 0 && plan.offsets[row] != 0;
        const Block start = plan.starts[continues ? (row - 1) % cell_rows : row];
        const u32 place = done + rank_on<Team>(side);
        if (op == Op::copy) {
            return in;
        }

        // What is added before the cipher, and after it.
        Block before{};
        Block after{};
        if (is_xts(op)) {
            before = after = step_tweak(start, place);
        } else if (op == Op::ctr) {
            before = in ^ reverse_bytes(step_counter(reverse_bytes(start), place));
            after = in;
        } else if (cbc && inverse) {
            after = mask = previous(side, in, start);
        } else if (cbc) {
            before = serial ? start : mask;
        }
        Block out;
        // If it is serial, each round gets the block of one more lane right.
        GPUCRYPT_NO_UNROLL
        for (u32 rounds = serial ? Team::size : 1;;) {
            out = inverse ? crypt<true>(side, data_key, in ^ before)
                          : crypt<false>(side, data_key, in ^ before);
            if (--rounds == 0) {
                break;
            }
            before = previous(side, out, start);
        }
        if (cbc) {
            if (!inverse && !serial) {
                after = mask ^ previous(side, out, start);  // Zero, if the mask was right.
            }
            Team::sync();
            if (rank_on<Team>(side) == Team::size - 1) {
                plan.starts[row] = inverse ? in : out;
            }
            Team::sync();
        }
        return out ^ after;
    }

    const Ciphers& ciphers_;
    const ExpandedKey<Ciphers>* keys_;
    u32 last_key_;
    RowState& state_;
};

}  // namespace gpucrypt
