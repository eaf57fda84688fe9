// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The resident kernel with faulty ciphers.
#pragma once

#include "gpu_worker/resident/kernel.h"
#include "tests/faults/fault.h"

namespace gpucrypt::test {

resident::Kernel faulty_kernel();
void inject_on_gpu(const Fault& next);

}  // namespace gpucrypt::test
