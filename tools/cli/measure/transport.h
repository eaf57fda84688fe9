// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Times the way to an engine and back, with no module or disk.
#pragma once

#include "gpu_worker/arena/operation.h"
#include "gpu_worker/engine/engine.h"

namespace gpucrypt::cli {

struct Transport {
    double round_trip_us;  ///< The median for a lone cell, with its copies and checks.
    double gbps;           ///< Of all threads together, which each keep a ring full.
};

/// Two CPUs are left for the worker and the rest of the machine.
u32 default_threads();

/// Each result takes about twice `seconds`.
std::vector<Transport> measure_transport(Engine& engine, std::span<const Operation> operations,
                                         u32 threads, double seconds);

}  // namespace gpucrypt::cli
