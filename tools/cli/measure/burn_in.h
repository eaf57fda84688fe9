// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The thorough self-test, which a GPU must pass to leave quarantine.
#pragma once

#include "gpu_worker/engine/engine.h"

namespace gpucrypt::cli {

/// Keeps the engine busy with every operation for so long, and prints how much it did.
/// Each result must pass its checksums, and equal the CPU's. Throws Distrusted otherwise.
void burn_in(Engine& engine, double seconds);

/// Prints how long the engine takes to replace its GPU context, and checks the new one.
void time_reset(Engine& engine);

/// Prints a cell's round trip and the rate, with no cipher and with each.
void time_transport(Engine& engine);

}  // namespace gpucrypt::cli
