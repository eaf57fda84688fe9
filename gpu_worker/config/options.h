// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucryptd's command line. `gpucrypt` reads it too, from /etc and from running workers.
#pragma once

#include "gpu_worker/engine/server.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt {

/// For `--algorithms parity`, which a file in /etc/gpucrypt may still have.
inline constexpr const char* moved_algorithm =
    "parity in --algorithms has no effect: it has a worker of its own, gpucrypt-parity";

struct WorkerOptions {
    EngineOptions engine{.allow_exclusive = false};
    u32 release_after_s = 300;
    std::vector<u64> algorithms;  ///< Their bits, with zero for one that has moved.
    gpucrypt_geometry geometry{};
    LaunchLimits limits;
    std::string guest_socket;
    std::string guest_arena;
};

/// The options that a third party's worker has too.
void declare_shared_options(CLI::App& app, WorkerOptions& options);

void declare_worker_options(CLI::App& app, WorkerOptions& options);

/// Takes words between spaces, with quotes as a shell has them. Throws what gpucryptd would say.
WorkerOptions parse_worker_options(const std::string& words);

}  // namespace gpucrypt
