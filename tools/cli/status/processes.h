// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What /proc says of the workers' processes.
#pragma once

#include <string>
#include <vector>

namespace gpucrypt::cli {

/// Its --gpu, or "host" for a guest's agent. Empty if that cannot be seen.
std::string gpu_of_worker(int pid);

/// Those for this kernel's ciphers, and a guest's agent.
std::vector<int> local_workers();

/// Whether any runs for a guest, or for the parity service.
bool has_other_workers();

/// Those that a signal or a debugger has stopped.
std::vector<int> stopped_workers();

}  // namespace gpucrypt::cli
