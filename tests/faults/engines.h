// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Builds of the engines that can be told to fail. None is installed.
#pragma once

#include "gpu_worker/engine/engine.h"
#include "tests/faults/fault.h"

namespace gpucrypt::test {

struct FaultyEngine {
    std::unique_ptr<Engine> engine;
    u32 lanes;
    /// Replaces the fault, and mends what the last one did. Call it between launches.
    void (*inject)(const Fault&);
};

FaultyEngine make_faulty_host_engine(bool lockstep);
FaultyEngine make_faulty_cuda_engine(int gpu);

}  // namespace gpucrypt::test
