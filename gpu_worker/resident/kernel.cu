// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/resident/kernel.h"
#include "gpu_worker/resident/on_gpu.h"

namespace gpucrypt::resident {

static_assert(sizeof(BlockMemory<CompactPolicy>) <= 99 * 1024);  // GeForces since Ampere.
static_assert(sizeof(BlockMemory<WidePolicy>) <= 227 * 1024);

Variant<Launch> load_kernel(bool compact) {
    return choose(variant<WidePolicy>(), variant<CompactPolicy>(), compact);
}

}  // namespace gpucrypt::resident
