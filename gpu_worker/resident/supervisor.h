// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Ends a launch when all rings are idle, when it is old, when a key is to be erased, or when
// another program needs the GPU.
// The blocks end together: a ring whose block left early would wait for the others.
#pragma once

#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

/// Programs take turns on a GPU, and another's turn shows as a gap in our time. A desktop
/// takes one for each frame. A program that is waiting for us takes one after each of ours.
class TurnWatch {
public:
    GPUCRYPT_TEAM explicit TurnWatch(u64 now) : looked_ns_(now), turn_began_ns_(now) {}

    /// Call it every few microseconds. Returns whether another program has just had a turn.
    GPUCRYPT_TEAM bool look(u64 now) {
        const bool gap = now - looked_ns_ > least_gap_ns;
        if (gap) {
            short_turns_ = looked_ns_ - turn_began_ns_ < longest_turn_ns ? short_turns_ + 1 : 0;
            turn_began_ns_ = now;
        }
        looked_ns_ = now;
        return gap;
    }

    [[nodiscard]] GPUCRYPT_TEAM bool sees_a_rival() const { return short_turns_ >= enough_turns; }

private:
    static constexpr u64 least_gap_ns = 100'000;
    static constexpr u64 longest_turn_ns = 4'000'000;
    static constexpr u32 enough_turns = 3;

    u64 looked_ns_;
    u64 turn_began_ns_;
    u32 short_turns_ = 0;
};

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
        // Time that another program took was not idle.
        if (turns_.look(now) || fetched != completed || completed != seen_completed_) {
            seen_completed_ = completed;
            last_busy.store(now, relaxed);
        }
        const u64 age = now - started_ns_;
        const bool idle = age > launch.idle_ns && last_busy.load(relaxed) + launch.idle_ns < now;
        if (idle || age > launch.life_ns ||
            (ring_.block == 0 && (erasure_requested() || gives_way()))) {
            stopped.store(launch.number, relaxed);
        }
        return stopped.load(relaxed) == launch.number;
    }

    GPUCRYPT_TEAM bool gives_way() {
        const bool crowded = ring_.launch.gives_way && turns_.sees_a_rival();
        counters_.progress.crowded = crowded ? 1 : 0;
        return crowded;
    }

    [[nodiscard]] GPUCRYPT_TEAM bool erasure_requested() const {
        auto* control = reinterpret_cast<gpucrypt_control*>(ring_.launch.arena);
        return InSystem<u32>(control->erase_requested).load(order::memory_order_relaxed) !=
               ring_.launch.erase_confirmed;
    }

    RingView ring_;
    Counters& counters_;
    u64 started_ns_;
    TurnWatch turns_{started_ns_};
    u32 seen_completed_ = 0;
};

}  // namespace gpucrypt::resident
