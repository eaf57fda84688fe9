// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a group does with one cell. A guest may have written the cell, so this is the one place
// that reads its order, and it bounds all that it reads.
//
// `Warps` stands for the group's warps. Its `each(work)` has every warp call `work` with its number
// and a block that its lane keeps, and returns when all have. `last(work)` is for the last warp
// alone, which the others do not wait for.
#pragma once

#include "ctr_xts_kernels/all_ciphers.h"
#include "ctr_xts_kernels/modes/rows.h"
#include "gpu_worker/arena/operation.h"
#include "gpu_worker/resident/key_cache.h"

namespace gpucrypt::resident {

/// What a group knows of its present cell, in shared memory.
struct CellState {
    RowState rows;
    KeyIdentity identity;
    u32 row_count;
    u8 refused;
    u8 needs_key;
    u8 stale;
};

/// What a group works with. It shares the tables and the expanded keys with its block.
template <class Ciphers>
struct Resources {
    const Ciphers& ciphers;
    KeyCache& cache;
    ExpandedKey<Ciphers>* keys;
    u32 key_count;
    const gpucrypt_key_slot* slots;  ///< This group's copy of the first key slot.
    u32 slot_count;
};

template <class Warps, class Ciphers>
class CellWork {
public:
    using Team = typename Warps::Team;

    GPUCRYPT_TEAM CellWork(const Resources<Ciphers>& resources, u32 group, CellState& state)
        : resources_(resources), group_(group), state_(state) {}

    /// Does all but the receipt's word, and returns the status for that.
    GPUCRYPT_TEAM u32 run(Warps& warps, const Cell& cell) const {
        warps.each([&](u32 warp, Block& kept) {
            kept = load_block(cell.data + warp * row_bytes + Team::rank() * block_bytes);
            if (warp == 0) {
                read_order(cell);
            }
        });
        const bool refused = state_.refused != 0;
        if (!refused && state_.needs_key != 0) {
            load_key(warps);
        }
        const u32 status = refused             ? GPUCRYPT_STATUS_BAD_ORDER
                           : state_.stale != 0 ? GPUCRYPT_STATUS_STALE_KEY
                                               : GPUCRYPT_STATUS_OK;
        if (status == GPUCRYPT_STATUS_OK) {
            crypt(warps, cell);
        }
        warps.last([&] {
            for (u32 row = Team::rank(); row < cell_rows; row += Team::size) {
                const bool done = status == GPUCRYPT_STATUS_OK && row < state_.row_count;
                const Sums sums = done ? state_.rows.sums[row] : Sums{};
                store_block(reinterpret_cast<u8*>(&cell.receipt->sums[row]),
                            {{static_cast<u32>(sums.input), static_cast<u32>(sums.input >> 32),
                              static_cast<u32>(sums.result), static_cast<u32>(sums.result >> 32)}});
            }
        });
        return status;
    }

private:
    /// Each side gets a copy of the order. A second read of the same address would wait for the
    /// first, and is not needed: the sums cover the order as the check side has it.
    GPUCRYPT_TEAM void read_order(const Cell& cell) const {
        constexpr u32 first_iv = offsetof(gpucrypt_order, ivs) / block_bytes;
        static_assert(offsetof(gpucrypt_order, offsets) == block_bytes && first_iv == 2);
        for (u32 i = Team::rank(); i < first_iv + cell_rows; i += Team::size) {
            const Block piece =
                load_block(reinterpret_cast<const u8*>(cell.order) + i * block_bytes);
            for (Plan& plan : state_.rows.plans) {
                if (i >= first_iv) {
                    plan.starts[i - first_iv] = piece;
                } else if (i == 1) {
                    std::memcpy(plan.offsets, &piece, sizeof piece);
                }
            }
            if (i == 0) {
                gpucrypt_heading heading;
                std::memcpy(&heading, &piece, sizeof piece);
                read_heading(heading);
            }
        }
    }

    GPUCRYPT_TEAM void read_heading(const gpucrypt_heading& heading) const {
        const auto [op, cipher] = Operation::of(heading.op);
        const KeyUse use{op, cipher, heading.key_bytes};
        const bool valid = heading.op < GPUCRYPT_OP_COUNT && heading.reserved == 0 &&
                           heading.length - 1 < GPUCRYPT_PAGE && heading.length % row_bytes == 0 &&
                           heading.key_slot < resources_.slot_count &&
                           valid_key_bytes(cipher, op, heading.key_bytes);
        const bool keyed = valid && op != Op::copy;
        const KeyIdentity identity{heading.key_generation, heading.key_slot,
                                   static_cast<u8>(use.kind()), heading.key_bytes};
        const bool stale = keyed && identity.generation == 0;
        state_.refused = valid ? 0 : 1;
        state_.identity = identity;
        state_.row_count = heading.length / row_bytes;
        state_.stale = stale ? 1 : 0;
        state_.needs_key =
            keyed && !stale && !resources_.cache.pin(group_, resources_.key_count, identity) ? 1
                                                                                             : 0;
        for (Plan& plan : state_.rows.plans) {
            plan.use = use;
            plan.key = resources_.cache.entry_of(group_);
        }
    }

    GPUCRYPT_TEAM void load_key(Warps& warps) const {
        using Key = ExpandedKey<Ciphers>;
        static_assert(offsetof(gpucrypt_key_slot, generation) == Key::blocks * block_bytes);
        Key& key =
            resources_.keys[min(resources_.cache.entry_of(group_), resources_.key_count - 1)];
        const Plan* plans = state_.rows.plans;
        warps.each([&](u32 warp, Block& /*kept*/) {
            const auto* slot = reinterpret_cast<const u8*>(
                resources_.slots +
                min(state_.identity.slot, resources_.slot_count - 1) * GPUCRYPT_KEY_COPIES);
            for (u32 i = Team::rank(); warp == 0 && i <= Key::blocks; i += Team::size) {
                const Block piece = load_block(slot + i * block_bytes);
                if (i < Key::blocks) {
                    key.bytes[i] = piece;
                } else if (piece.w[0] != state_.identity.generation) {
                    state_.stale = 1;
                }
            }
        });
        warps.each([&](u32 warp, Block& /*kept*/) {
            if (const auto side = Side{warp % sides}; warp < u32{sides} * key_roles) {
                key.template expand<Team>(resources_.ciphers, side, KeyRole{warp / sides},
                                          plans[side].use);
            }
        });
        warps.each([&](u32 warp, Block& /*kept*/) {
            if (warp == 0 && Team::rank() == 0 && state_.stale == 0) {
                key.take_sum(plans[check_side].use);
                resources_.cache.publish(group_, state_.identity);
            }
        });
    }

    GPUCRYPT_TEAM void crypt(Warps& warps, const Cell& cell) const {
        const Rows<Team, Ciphers> rows(resources_.ciphers, resources_.keys, resources_.key_count,
                                       state_.rows);
        const u32 turns = rows.turns();
        warps.each([&](u32 warp, Block& /*kept*/) {
            if (warp < sides) {
                rows.start(Side{warp}, cell.number);
            }
        });
        GPUCRYPT_NO_UNROLL
        for (u32 turn = 0; turn < turns; ++turn) {
            warps.each([&](u32 row, Block& kept) {
                if (row < state_.row_count && rows.turn_of(row) == turn) {
                    rows.crypt_row(row, cell.data + row * row_bytes, kept);
                }
            });
        }
    }

    Resources<Ciphers> resources_;
    u32 group_;
    CellState& state_;
};

}  // namespace gpucrypt::resident
