// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The resident kernel with faulty ciphers, in its compact variant.
#pragma once

#include "ctr_xts_kernels/variant.h"
#include "tests/faults/fault.h"

namespace gpucrypt::test {

Variant<resident::Launch> load_faulty_kernel(bool compact);
void inject_on_gpu(const Fault& next);

}  // namespace gpucrypt::test
