// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What /proc says of the workers' processes.
#pragma once

#include <string>
#include <vector>

namespace gpucrypt::cli {

/// Its --gpu, or "host" for a guest's agent. Empty if that cannot be seen.
std::string gpu_of_worker(int pid);

/// Those that a signal or a debugger has stopped.
std::vector<int> stopped_workers();

}  // namespace gpucrypt::cli
