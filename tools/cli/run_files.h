// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What `set` and `apply` remember until the next boot. Only they write it, and anyone may read it.
#pragma once

#include "gpu_worker/support/unique_fd.h"
#include "tools/cli/json.h"

namespace gpucrypt::cli {

/// Null if there is none.
nlohmann::json read_run_file(const std::string& name);

/// A reader sees the old file or the new one.
void write_run_file(const std::string& name, const nlohmann::json& value);

/// Waits until no other process has the lock, and holds it until the descriptor is closed.
UniqueFd lock_run_files();

}  // namespace gpucrypt::cli
