// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An estimate of the kernel's CPU ciphers that needs neither root nor AF_ALG.
#pragma once

#include "benchmarks/load.h"

namespace gpucrypt::bench {

/// GB/s of all threads together, with 4096-byte sectors that are not in a cache.
double measure_cpu_gbps(Operation operation, u32 threads, WorkingSet& working_set, double seconds);

}  // namespace gpucrypt::bench
