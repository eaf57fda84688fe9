// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What `set` and `apply` remember. Only they write it, and anyone may read it.
#pragma once

#include <set>

#include "gpu_worker/support/unique_fd.h"
#include "tools/cli/support/json.h"

namespace gpucrypt::cli {

/// These last until the next boot. Null if there is none.
nlohmann::json read_state_file(const std::string& name);

/// A reader sees the old file or the new one.
void write_state_file(const std::string& name, const nlohmann::json& value);

/// Waits until no other process has the lock, and holds it until the descriptor is closed.
UniqueFd lock_state_files();

/// Claims::names_of_volumes(), which outlasts a boot. Losing it only holds more volumes on the CPU,
/// so neither function fails.
std::set<std::string> read_known_names();
void write_known_names(const std::set<std::string>& names);

}  // namespace gpucrypt::cli
