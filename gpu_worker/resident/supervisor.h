// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Ends a launch when all rings are idle, when it is old, or when a key is to be erased.
// The blocks end together: a ring whose block left early would wait for the others.
#pragma once

#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

template <LaneTeam Team>
class Supervisor {
public:
    GPUCRYPT_TEAM Supervisor(RingView ring, Counters& counters)
        : ring_(ring), counters_(counters), started_ns_(now_ns()) {}

    GPUCRYPT_TEAM Step step() {
        if (Team::ballot(Team::rank() == 0 && must_stop()) == 0) {
            return Step::idle;
        }
        announce<Team>(counters_.stopping, 1);
        return Step::finished;
    }

private:
    GPUCRYPT_TEAM bool must_stop() {
        constexpr auto relaxed = order::memory_order_relaxed;
        const Launch& launch = ring_.launch;
        InDevice<u32> stopped(launch.grid->stopped_launch);
        InDevice<u64> last_busy(launch.grid->last_busy_ns);

        const u64 now = now_ns();
        const u32 fetched = BlockWord(counters_.progress.fetched).acquire();
        const u32 completed = BlockWord(counters_.progress.completed).acquire();
        if (fetched != completed || completed != seen_completed_) {
            seen_completed_ = completed;
            last_busy.store(now, relaxed);
        }
        const u64 age = now - started_ns_;
        const bool idle = age > launch.idle_ns && last_busy.load(relaxed) + launch.idle_ns < now;
        if (idle || age > launch.life_ns || (ring_.block == 0 && erasure_requested())) {
            stopped.store(launch.number, relaxed);
        }
        return stopped.load(relaxed) == launch.number;
    }

    [[nodiscard]] GPUCRYPT_TEAM bool erasure_requested() const {
        auto* control = reinterpret_cast<gpucrypt_control*>(ring_.launch.arena);
        return InSystem<u32>(control->erase_requested).load(order::memory_order_relaxed) !=
               ring_.launch.erase_confirmed;
    }

    RingView ring_;
    Counters& counters_;
    u64 started_ns_;
    u32 seen_completed_ = 0;
};

}  // namespace gpucrypt::resident
