// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Judges the other programs on a GPU by the turns that they take. Its caller tells it the time.
#pragma once

#include <algorithm>

#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt {

class Neighbours {
public:
    /// For each launch that gives way: how long it took, and how much of that another program had.
    void note_launch(Clock::time_point ended, Duration length, Duration turn) {
        using namespace std::chrono_literals;
        const Duration ours = length - std::min(turn, length);
        presence_ = std::max<Duration>(presence_ - ours, 0s) + (turn != 0s ? sighting : 0s);
        presence_ = std::min(presence_, memory);
        uncrowded_for_ += ours;

        const Duration free = std::max<Duration>(ended - last_ended_ - turn, 0s);
        const Duration weight = turn < cut_short ? turn : 5 * std::min(turn, longest_turn);
        excess_ = std::max<Duration>(excess_ - std::min<Duration>(free, 1s), 0s) + weight;
        last_ended_ = ended;
        if (excess_ > most_excess) {
            back_off_ = uncrowded_for_ > memory ? shortest_back_off
                                                : std::min(4 * back_off_, longest_back_off);
            crowded_until_ = ended + back_off_;
            uncrowded_for_ = excess_ = 0s;
        }
    }

    /// Whether another program uses the GPU, so that launches should be brief.
    [[nodiscard]] bool are_present() const { return presence_ > sighting; }

    /// Until then, the others want so much of the GPU that it should be left to them.
    [[nodiscard]] Clock::time_point crowded_until() const { return crowded_until_; }

private:
    using Milliseconds = std::chrono::milliseconds;

    /// How long a neighbour is remembered. Only our own time on the GPU counts, since neighbours
    /// cannot be seen at other times.
    static constexpr Duration memory = Milliseconds(500);
    /// One turn proves nothing, since a change of the GPU's clocks looks the same. Two do, if they
    /// are no further apart than this.
    static constexpr Duration sighting = Milliseconds(100);
    /// A turn this long has probably used up its time slice, so we have cut into a frame. Such
    /// turns may have a sixth of the time, and shorter ones half of it.
    static constexpr Duration cut_short = std::chrono::microseconds(1500);
    /// A longer turn counts as this long, so that one alone never crowds the GPU. A GPU that wakes
    /// up looks like such a turn.
    static constexpr Duration longest_turn = Milliseconds(3);
    static constexpr Duration most_excess = Milliseconds(16);
    /// Each look delays one of a game's frames, so they soon become rare.
    static constexpr Duration shortest_back_off = Milliseconds(250);
    static constexpr Duration longest_back_off = Milliseconds(8000);

    Duration presence_{};
    Duration uncrowded_for_ = 2 * memory;
    Duration excess_{};  ///< By how much the others' weighted turns exceed the rest of the time.
    Duration back_off_{};
    Clock::time_point last_ended_;
    Clock::time_point crowded_until_;
};

}  // namespace gpucrypt
