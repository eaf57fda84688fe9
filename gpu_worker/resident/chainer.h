// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Works through the backlog of CBC encryptions. A lane that finishes takes the next at once.
#pragma once

#include "ctr_xts_kernels/modes/chain.h"
#include "gpu_worker/resident/completer.h"
#include "gpu_worker/resident/descriptor.h"

namespace gpucrypt::resident {

template <class Team, ChainCipher<Team> Cipher>
class Chainer {
public:
    GPUCRYPT_TEAM Chainer(RingView ring, Counters& counters, const Cipher& cipher,
                          ChainSpace<Team, Cipher>& space)
        : ring_(ring), counters_(counters), cipher_(cipher), space_(space) {}

    GPUCRYPT_TEAM Step step() {
        // What is still in the backlog at the end waits for the next launch.
        if (taking_) {
            taking_ = observe<Team>(counters_.closed) == 0;
            refill();
        }
        if (Team::ballot(busy_) == 0) {
            return taking_ ? Step::idle : Step::finished;
        }
        space_.advance(cipher_, chain_);
        post<Team>(ring_, counters_, receipt_, busy_ && chain_.blocks == 0);
        busy_ = chain_.blocks != 0;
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
        const u32 free_lanes = Team::ballot(!busy_);
        if (free_lanes == 0 || waiting() == 0 || !try_lock()) {
            return;
        }
        const u32 head = observe<Team>(counters_.progress.backlog_head);
        const u32 count = min(waiting(), count_lanes(free_lanes));
        const u32 turn = lanes_below(free_lanes, Team::rank());
        const bool takes = !busy_ && turn < count;
        const Request request = takes ? ring_.backlog(head + turn) : Request{};
        announce<Team>(counters_.progress.backlog_head, head + count);
        announce<Team>(counters_.backlog_lock, 0);
        if (takes) {
            start(request);
        }
    }

    GPUCRYPT_TEAM void start(const Request& request) {
        const KeyIdentity held = loaded_;
        loaded_ = KeyIdentity::of(request.job, request.receipt);
        busy_ = true;
        receipt_ = request.receipt;
        if (!(loaded_ == held)) {
            if (!loaded_.is_current()) {
                loaded_ = {};
                receipt_.status = GPUCRYPT_STATUS_STALE_KEY;
                return;
            }
            space_.load_key(cipher_, request.job);
        }
        chain_ = Chain::of(request.job);
    }

    RingView ring_;
    Counters& counters_;
    const Cipher& cipher_;
    ChainSpace<Team, Cipher>& space_;
    bool taking_ = true;

    // Each lane's own.
    bool busy_ = false;
    Chain chain_;
    Receipt receipt_{};
    KeyIdentity loaded_;
};

}  // namespace gpucrypt::resident
