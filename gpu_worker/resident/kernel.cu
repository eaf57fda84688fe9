// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/resident/on_gpu.h"

namespace gpucrypt::resident {

Kernel shipped_kernel() { return kernel_with<AllCiphers>(); }

}  // namespace gpucrypt::resident
