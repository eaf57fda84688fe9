// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Reports finished requests. A fence at system scope takes microseconds, so one warp
// pays for it, for many requests at a time, while the crypters carry on.
#pragma once

#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/resident/descriptor.h"

namespace gpucrypt::resident {

GPUCRYPT_TEAM void write_completion(RingView ring, u32 position, const Receipt& receipt,
                                    const Sums& sums) {
    const u64 word = receipt.cookie | u64{receipt.tag} << GPUCRYPT_CQE_TAG_SHIFT |
                     u64{receipt.status} << GPUCRYPT_CQE_STATUS_SHIFT |
                     u64{ring.lap(position)} << GPUCRYPT_CQE_LAP_SHIFT;
    ring.sums(position) = sums;
    // The result and its sums before the completion. Pairs with gpucrypt_ring_take.
    InSystem<u64>(ring.completion(position)).store(word, order::memory_order_release);
}

/// Posts a completion for each lane that is `done`.
template <class Team>
GPUCRYPT_TEAM void post(RingView ring, Counters& counters, const Receipt& receipt, const Sums& sums,
                        bool done) {
    const u32 lanes = Team::ballot(done);
    if (lanes == 0) {
        return;
    }
    // The block may move to another ring once these are counted.
    ring.index = observe<Team>(counters.progress.ring);
    u32 first = 0;
    if (Team::rank() == 0) {
        first = InDevice<u32>(ring.state().completed)
                    .fetch_add(count_lanes(lanes), order::memory_order_relaxed);
        BlockWord(counters.progress.completed).add(count_lanes(lanes));
    }
    first = Team::shuffle(first, 0);
    if (done) {
        write_completion(ring, first + lanes_below(lanes, Team::rank()), receipt, sums);
    }
}

template <LaneTeam Team, class Policy>
class Completer {
public:
    GPUCRYPT_TEAM Completer(RingView ring, Queues<Policy>& queues) : ring_(ring), queues_(queues) {}

    GPUCRYPT_TEAM Step step() {
        Counters& counters = queues_.counters;
        const u32 waiting = observe<Team>(counters.admitted) - retired_;
        if (waiting == 0 && observe<Team>(counters.closed) != 0 &&
            observe<Team>(counters.admitted) == retired_) {
            announce<Team>(counters.drained, 1);
            return Step::finished;
        }
        for (u32 first = 0; first < waiting; first += Team::size) {
            if (report(first, waiting)) {
                return Step::worked;
            }
        }
        return Step::idle;
    }

private:
    /// Lane N looks at request `first` + N of the window. Those that have finished are reported
    /// at once, so a slow cipher delays no other. Returns whether anything changed.
    GPUCRYPT_TEAM bool report(u32 first, u32 waiting) {
        const u32 own = first + Team::rank();
        const u32 place = (retired_ + own) % Policy::window;
        const u32 parts_left = own < waiting ? BlockWord(queues_.parts_left[place]).acquire() : 1;
        const bool done = (parts_left & ~stale_key_flag) == 0;
        const u32 leaving =
            leading_lanes(Team::ballot(first == 0 && (done || parts_left == reported)));
        if (leaving == 0 && Team::ballot(done) == 0) {
            return false;
        }
        Receipt receipt{};
        Sums sums{};
        if (done) {
            receipt = queues_.receipts[place];
            const u64 terms = request_sum(queues_.jobs[place], receipt);
            sums = {queues_.sums[place].input ^ terms, queues_.sums[place].result ^ terms};
            queues_.parts_left[place] = reported;
        }
        if (parts_left == stale_key_flag) {
            receipt.status = GPUCRYPT_STATUS_STALE_KEY;
        }
        retired_ += leaving;
        announce<Team>(queues_.counters.retired, retired_);
        post<Team>(ring_, queues_.counters, receipt, sums, done);
        return true;
    }

    RingView ring_;
    Queues<Policy>& queues_;
    u32 retired_ = 0;
};

}  // namespace gpucrypt::resident
