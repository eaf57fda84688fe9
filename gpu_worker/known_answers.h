// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "gpu_worker/engine.h"

namespace gpucrypt {

/// Sends published vectors for every mode, direction and key size through a ring to the engine.
/// Returns how many there were, or throws Distrusted.
std::size_t check_known_answers(Engine& engine);

}  // namespace gpucrypt
