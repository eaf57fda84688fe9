// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The resident kernel, as the host sees it.
#pragma once

#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

/// The groups, and a warp each for the signaller and the dispatcher.
inline constexpr u32 threads_per_block = 32 * (groups_per_block * cell_rows + 2);
/// The shared memory of a Turing multiprocessor.
inline constexpr u32 least_shared_memory = 65536;

struct Kernel {
    void (*function)(Launch);
    u32 shared_bytes;  ///< The most that it can use. With less it keeps fewer keys expanded.
};

Kernel shipped_kernel();

}  // namespace gpucrypt::resident
