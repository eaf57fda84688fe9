// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Writes the last word of each receipt for a block's groups, so that none of them waits for the
// fence before it.
#pragma once

#include "gpu_worker/resident/atomics.h"

namespace gpucrypt::resident {

/// What a group leaves for the clerk.
struct Slip {
    enum Kind : u8 { none, cell_done, group_done };

    Kind kind;
    u8 status;
    u16 ring;
    u32 cell;
};

/// Holds one slip. It is in shared memory, and is zero at the start of a launch.
class Tray {
public:
    /// One lane calls these. The group's stores before the slip. Pairs with take().
    GPUCRYPT_TEAM void leave(const Slip& slip) {
        while (InBlock<u64>(word_).load(order::memory_order_relaxed) != 0) {
        }
        InBlock<u64>(word_).store(bit_cast<u64>(slip), order::memory_order_release);
    }

    GPUCRYPT_TEAM Slip take() {
        const u64 word = InBlock<u64>(word_).load(order::memory_order_acquire);
        if (word != 0) {
            InBlock<u64>(word_).store(0, order::memory_order_relaxed);
        }
        return bit_cast<Slip>(word);
    }

private:
    u64 word_;
};

template <LaneTeam Team>
class Clerk {
public:
    GPUCRYPT_TEAM Clerk(const Launch& launch, Tray* trays, u32 groups)
        : launch_(launch), trays_(trays), groups_(groups) {}

    /// On a GPU, one fence does for all the trays.
    GPUCRYPT_TEAM Step step() {
        bool worked = false;
        for (u32 first = 0; first < groups_; first += Team::size) {
            const u32 group = first + Team::rank();
            const Slip slip = group < groups_ ? trays_[group].take() : Slip{};
            finished_ |= Team::ballot(slip.kind == Slip::group_done) << first;
            worked |= Team::ballot(slip.kind == Slip::cell_done) != 0;
            if (slip.kind == Slip::cell_done) {
                write_receipt(launch_.cell(slip.ring, slip.cell), slip.status);
            }
        }
        if (finished_ == (1U << groups_) - 1) {
            return Step::finished;
        }
        return worked ? Step::worked : Step::idle;
    }

private:
    const Launch& launch_;
    Tray* trays_;
    u32 groups_;
    u32 finished_ = 0;  ///< A bit for each group.
};

}  // namespace gpucrypt::resident
