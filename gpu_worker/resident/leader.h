// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Brings the rings' tails to the board. It closes that when all rings are idle, when the launch is
// old, when a key is to be erased, or when another program needs the GPU.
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
class Leader {
public:
    GPUCRYPT_TEAM explicit Leader(const Launch& launch) : launch_(launch), started_ns_(now_ns()) {}

    /// It looks at the rings first, so that no launch ends without progress.
    GPUCRYPT_TEAM Step step() {
        auto* control = reinterpret_cast<gpucrypt_control*>(launch_.arena);
        const u32 erase_requested =
            InSystem<u32>(control->erase_requested).load(order::memory_order_relaxed);
        const bool moved = Team::ballot(post_tails()) != 0;
        const u64 now = now_ns();
        // Time that another program took was not idle.
        if (turns_.look(now) || moved) {
            busy_ns_ = now;
        }
        const bool crowded = launch_.gives_way && turns_.sees_a_rival();
        const bool over = now - busy_ns_ > launch_.idle_ns || now - started_ns_ > launch_.life_ns;
        if (Team::ballot(over || crowded || erase_requested != launch_.erase_confirmed) == 0) {
            return moved ? Step::worked : Step::idle;
        }
        close(Team::ballot(crowded) != 0);
        return Step::finished;
    }

private:
    [[nodiscard]] GPUCRYPT_TEAM bool post_tails() const {
        bool moved = false;
        for (u32 ring = Team::rank(); ring < launch_.geometry.ring_count; ring += Team::size) {
            const InDevice<u32> posted(launch_.board().counts[ring]);
            const u32 old = posted.load(order::memory_order_relaxed);
            // The tail before orders, keys and data. Pairs with gpucrypt_cells_send.
            const u32 count = InSystem<u32>(launch_.tail(ring)).load(order::memory_order_acquire) -
                              launch_.before.tails[ring];
            if (count != old) {
                posted.store(count, order::memory_order_release);  // Pairs with Group::look.
                moved = true;
            }
        }
        return moved;
    }

    GPUCRYPT_TEAM void close(bool crowded) const {
        Board& next = launch_.boards[(launch_.number + 1) % 2];
        for (u32 ring = Team::rank(); ring < GPUCRYPT_MAX_RINGS; ring += Team::size) {
            launch_.after->tails[ring] =
                launch_.before.tails[ring] +
                InDevice<u32>(launch_.board().counts[ring]).load(order::memory_order_relaxed);
            next.counts[ring] = 0;
        }
        Team::sync();
        if (Team::rank() == 0) {
            launch_.after->crowded = crowded ? 1 : 0;
            next.closed = 0;
            // The counts before this. Pairs with Group::look.
            InDevice<u32>(launch_.board().closed).store(1, order::memory_order_release);
        }
    }

    const Launch& launch_;
    u64 started_ns_;
    u64 busy_ns_ = started_ns_;
    TurnWatch turns_{started_ns_};
};

}  // namespace gpucrypt::resident
