// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Estimates dm-crypt's speed with and without offloading, from a few seconds in user space.
#pragma once

#include <vector>

#include "gpu_worker/engine.h"
#include "gpu_worker/operation.h"

namespace gpucrypt::bench {

/// For bulk I/O with deep queues on all CPUs, and a disk that keeps up.
struct Forecast {
    Operation operation;
    u32 sector_bytes;
    double stock_gbps;
    double offloaded_gbps;
};

/// What the load generator measured through the rings, with the copies.
struct Rate {
    double gbps;
    double cpu_seconds_per_gb;
};

/// Adds what dm-crypt and the module cost for each request.
Forecast forecast_from(Operation operation, u32 sector_bytes, u32 threads, double cpu_gbps,
                       Rate rings);

/// For XTS reads with each cipher and AES-CBC in both directions, with 4096- and 512-byte sectors.
std::vector<Forecast> forecast(Engine& engine, u32 threads);

}  // namespace gpucrypt::bench
