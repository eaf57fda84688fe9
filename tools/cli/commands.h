// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The subcommands of `gpucrypt`. Each returns an exit status, or throws.
#pragma once

#include <string>
#include <vector>

#include "gpu_worker/engine.h"

namespace gpucrypt::cli {

int show_status(bool json, bool prometheus);
int wait_for_workers(unsigned workers, double seconds);
/// Without `engine_named`, a missing GPU is no failure if the module has a worker to test.
int selftest(const EngineOptions& options, bool engine_named);
int doctor(const std::vector<std::string>& headers);
/// A `count` of zero means until interrupted.
int top(double interval, unsigned count);

}  // namespace gpucrypt::cli
