// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Estimates dm-crypt's speed with and without offloading, from a few seconds in user space.
#pragma once

#include <cmath>
#include <vector>

#include "tools/cli/measure/transport.h"

namespace gpucrypt::cli {

/// What one path takes of a CPU.
struct PathCost {
    double ns_per_byte = 0;
    double most_gbps = HUGE_VAL;
    /// The CPU runs the cipher until the first result is back.
    double lead_bytes = 0;
    double lead_ns_per_byte = 0;

    [[nodiscard]] double ns_for(double bytes) const {
        const double lead = std::min(lead_bytes, bytes);
        return lead * lead_ns_per_byte + (bytes - lead) * ns_per_byte;
    }
};

struct Forecast {
    Operation operation;
    u32 sector_bytes;
    // With deep queues on all CPUs, and a disk that keeps up.
    double stock_gbps;
    double offloaded_gbps;
    /// Offloaded over stock, for one stream on an NVMe disk: the `stream` ratio of
    /// benchmarks/native.
    double everyday_ratio = 0;
    PathCost stock{};
    PathCost ahead{};
};

/// One CPU's time for a byte that is in no cache.
struct CpuCosts {
    double cipher_ns;
    double copies_ns;
};

/// Adds what dm-crypt and the module cost for each request.
Forecast forecast_from(Operation operation, u32 sector_bytes, u32 threads, CpuCosts cpu,
                       Transport transport);

/// For a cascade of these layers, of which only those that gain are offloaded.
Forecast forecast_for_cascade(const std::vector<Forecast>& layers, u32 threads);

/// For XTS reads with each cipher and AES-CBC in both directions, with 4096- and 512-byte sectors.
std::vector<Forecast> forecast(Engine& engine, u32 threads, double seconds);

}  // namespace gpucrypt::cli
