// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt bench`
#pragma once

#include <string>
#include <vector>

#include "gpu_worker/engine.h"

namespace gpucrypt::bench {

inline const std::vector<std::string> section_names = {"cipher", "ring", "policy", "sharing"};

struct Options {
    bool json = false;
    std::string openssl = "libcrypto.so.3";
    double seconds = 0.05;
    u32 repeats = 6;
    u32 threads = 0;
    u32 working_set_mib = 1024;
    std::vector<std::string> sections = section_names;
};

std::string cpu_name();

/// Two CPUs are left for the worker and the rest of the machine.
u32 default_threads();

/// Prints progress to standard error, and the report to standard output. Returns an exit status.
int run(const EngineOptions& engine, const Options& options);

}  // namespace gpucrypt::bench
