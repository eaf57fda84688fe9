// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The resident kernel, as the host sees it.
#pragma once

#include "ctr_xts_kernels/variant.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

/// Loads it on the current device. `compact` forces the tables that small GPUs get.
Variant<Launch> load_kernel(bool compact);

}  // namespace gpucrypt::resident
