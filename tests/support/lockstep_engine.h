// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "gpu_worker/engine/engine.h"

namespace gpucrypt::test {

/// Runs a warp's 32 lanes in turn on one thread, with the compact tables, so that the code for
/// shuffles, ballots, shared tiles and shared rings is tested where there is no GPU.
std::unique_ptr<Engine> make_lockstep_engine();

}  // namespace gpucrypt::test
