// SPDX-License-Identifier: GPL-2.0-only OR MIT
// For tests, which run the cuda engine with a build of the kernel that has faults in it.
#pragma once

#include "gpu_worker/engine/engine.h"
#include "gpu_worker/resident/kernel.h"

namespace gpucrypt {

std::unique_ptr<Engine> make_cuda_engine(const EngineOptions& options, resident::Kernel kernel);

}  // namespace gpucrypt
