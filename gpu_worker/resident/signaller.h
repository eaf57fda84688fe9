// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Writes the last word of each receipt for a block's groups, so that none of them waits for the
// fence before it.
#pragma once

#include "gpu_worker/resident/atomics.h"

namespace gpucrypt::resident {

/// What a group leaves for the signaller.
struct Notice {
    enum Kind : u8 { none, cell_done, group_done };

    Kind kind;
    u8 status;
    u16 ring;
    u32 cell;
};

/// Holds one notice. It is in shared memory, and is zero at the start of a launch.
class Mailbox {
public:
    /// One lane calls these. The group's stores before the notice. Pairs with take().
    GPUCRYPT_TEAM void leave(const Notice& notice) {
        while (InBlock<u64>(word_).load(order::memory_order_relaxed) != 0) {
        }
        InBlock<u64>(word_).store(bit_cast<u64>(notice), order::memory_order_release);
    }

    GPUCRYPT_TEAM Notice take() {
        const u64 word = InBlock<u64>(word_).load(order::memory_order_acquire);
        if (word != 0) {
            InBlock<u64>(word_).store(0, order::memory_order_relaxed);
        }
        return bit_cast<Notice>(word);
    }

private:
    u64 word_;
};

template <LaneTeam Team>
class Signaller {
public:
    GPUCRYPT_TEAM Signaller(const Launch& launch, Mailbox* mailboxes, u32 groups)
        : launch_(launch), mailboxes_(mailboxes), groups_(groups) {}

    /// On a GPU, one fence does for all the mailboxes.
    GPUCRYPT_TEAM Step step() {
        bool worked = false;
        for (u32 first = 0; first < groups_; first += Team::size) {
            const u32 group = first + Team::rank();
            const Notice notice = group < groups_ ? mailboxes_[group].take() : Notice{};
            finished_ |= Team::ballot(notice.kind == Notice::group_done) << first;
            worked |= Team::ballot(notice.kind == Notice::cell_done) != 0;
            if (notice.kind == Notice::cell_done) {
                write_receipt(launch_.cell(notice.ring, notice.cell), notice.status);
            }
        }
        if (finished_ == (1U << groups_) - 1) {
            return Step::finished;
        }
        return worked ? Step::worked : Step::idle;
    }

private:
    const Launch& launch_;
    Mailbox* mailboxes_;
    u32 groups_;
    u32 finished_ = 0;  ///< A bit for each group.
};

}  // namespace gpucrypt::resident
