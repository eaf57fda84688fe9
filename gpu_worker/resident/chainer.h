// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Works through the backlog of CBC encryptions. A lane that finishes takes the next at once, if
// that has the warp's key. A request with another key waits for a warp that is idle.
#pragma once

#include "ctr_xts_kernels/modes/chain.h"
#include "gpu_worker/resident/completer.h"
#include "gpu_worker/resident/held_key.h"

namespace gpucrypt::resident {

/// One chainer's shared memory.
template <class Team, class Chained>
struct ChainSpace {
    HeldKey<Chained> held;
    ChainStage<Team> stage;
};

template <LaneTeam Team, class Chained>
class Chainer {
public:
    GPUCRYPT_TEAM Chainer(RingView ring, Counters& counters, const Chained& chained,
                          ChainSpace<Team, Chained>& space)
        : ring_(ring), counters_(counters), chained_(chained), space_(space) {
        space.held.template remember<Team>({});
    }

    GPUCRYPT_TEAM Step step() {
        // What is still in the backlog at the end waits for the next launch.
        if (taking_) {
            taking_ = observe<Team>(counters_.closed) == 0;
            refill();
        }
        if (Team::ballot(checking_) == 0) {
            return taking_ ? Step::idle : Step::finished;
        }
        const auto& key = space_.held.key;
        space_.stage.advance(chained_.cipher, key.schedules, key, chain_, check_);
        const bool done = checking_ && check_.done == check_.blocks;
        post<Team>(ring_, counters_, receipt_, check_.sums, done);
        checking_ = checking_ && !done;
        return Step::worked;
    }

private:
    GPUCRYPT_TEAM u32 waiting() {
        const u32 head = observe<Team>(counters_.progress.backlog_head);
        return observe<Team>(counters_.progress.backlog_tail) - head;
    }

    GPUCRYPT_TEAM bool try_lock() {
        const bool won =
            Team::rank() == 0 && BlockWord(counters_.backlog_lock).mark_and_acquire(1) == 0;
        return Team::ballot(won) != 0;
    }

    GPUCRYPT_TEAM void refill() {
        const u32 free_lanes = Team::ballot(chain_.blocks == 0);
        if (free_lanes == 0 || waiting() == 0 || !try_lock()) {
            return;
        }
        const u32 head = observe<Team>(counters_.progress.backlog_head);
        const u32 most = min(waiting(), count_lanes(free_lanes));
        const u32 count = most != 0 ? take(head, most, free_lanes) : 0;
        announce<Team>(counters_.progress.backlog_head, head + count);
        announce<Team>(counters_.backlog_lock, 0);
    }

    /// Starts the requests from `head` on that can have the warp's key, and returns how many.
    GPUCRYPT_TEAM u32 take(u32 head, u32 most, u32 free_lanes) {
        const Request& first = ring_.backlog(head);
        const Request& seen = ring_.backlog(head + min(Team::rank(), most - 1));
        const KeyIdentity wanted = count_lanes(free_lanes) == Team::size
                                       ? KeyIdentity::of(first.job, first.receipt)
                                       : space_.held.identity;
        const u32 count = leading_lanes(
            Team::ballot(Team::rank() < most && KeyIdentity::of(seen.job, seen.receipt) == wanted));
        if (count == 0) {
            return 0;
        }
        const bool keyed = space_.held.template use<Team>(chained_, first.job, first.receipt);
        const auto turn_on = [&](Side side) {
            const u32 rank = rank_on<Team>(side);
            return (free_lanes >> rank & 1) != 0 ? lanes_below(free_lanes, rank) : count;
        };
        if (const u32 turn = turn_on(work_side); turn < count && keyed) {
            chain_ = Chain::of(ring_.backlog(head + turn).job);
        }
        if (const u32 turn = turn_on(check_side); turn < count) {
            const Request request = ring_.backlog(head + turn);
            const u64 terms = request_sum(request.job, request.receipt);
            check_ = keyed ? ChainCheck::of(request.job) : ChainCheck{};
            check_.sums = {terms, terms};
            receipt_ = request.receipt;
            receipt_.status = keyed ? GPUCRYPT_STATUS_OK : GPUCRYPT_STATUS_STALE_KEY;
            checking_ = true;
        }
        return count;
    }

    RingView ring_;
    Counters& counters_;
    const Chained& chained_;
    ChainSpace<Team, Chained>& space_;
    bool taking_ = true;

    // Each lane's own. The lane that checks a request also reports it.
    Chain chain_;
    bool checking_ = false;
    ChainCheck check_;
    Receipt receipt_{};
};

}  // namespace gpucrypt::resident
