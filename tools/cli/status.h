// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A snapshot in three forms.
#pragma once

#include "tools/cli/snapshot.h"

namespace gpucrypt::cli {

std::string status_as_text(const Snapshot& snapshot);
std::string status_as_json(const Snapshot& snapshot);
std::string status_as_prometheus(const Snapshot& snapshot);

/// The same as rates, from two snapshots `seconds` apart.
std::string rates_as_text(const Snapshot& before, const Snapshot& after, double seconds);

}  // namespace gpucrypt::cli
