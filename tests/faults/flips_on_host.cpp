// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/faults/flip_trial.h"

namespace gpucrypt::test {
namespace {

FlipTrial<SoloTeam> host_trial;

}  // namespace

inline void note_side(Side side) { host_trial.note_side(side); }

std::vector<FlipOutcome> flip_on_host(const FlipCase& given, std::span<const Flip> flips) {
    host_trial.fill(0, 1);
    FlipCase cell{};
    std::vector<FlipOutcome> outcomes(flips.size());
    for (std::size_t i = 0; i < flips.size(); ++i) {
        host_trial.run(given, cell, flips[i], outcomes[i]);
    }
    return outcomes;
}

}  // namespace gpucrypt::test
