// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The points at which the load generator runs, and the ratios that come of them.
#pragma once

#include "benchmarks/bench.h"
#include "benchmarks/report.h"

namespace gpucrypt::bench {

/// With the data in the arena already: the transport and the cipher.
void sweep_ring(LoadGenerator& generator, const Options& options, Report& report);

/// The same for the ciphers other than AES, which need more multiprocessors: a thread for each
/// ring.
void sweep_other_ciphers(LoadGenerator& generator, u32 rings, const Options& options,
                         Report& report);

/// With the module's copies, under each setting of `offload`.
void sweep_policy(LoadGenerator& generator, const Options& options, Report& report);

}  // namespace gpucrypt::bench
