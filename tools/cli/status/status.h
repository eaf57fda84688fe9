// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A snapshot in its forms. `recent` has the counts of the last moments: see change_between().
#pragma once

#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

std::string status_as_text(const Snapshot& snapshot, const Snapshot& recent);
std::string status_as_json(const Snapshot& snapshot, const Snapshot& recent);

/// With no snapshot, it says only that the module is not loaded.
std::string status_as_prometheus(const std::optional<Snapshot>& snapshot);

/// It ends with the first one's traffic.
std::string volumes_as_text(const std::vector<Volume>& volumes, const Snapshot& snapshot,
                            const Snapshot& recent);
std::string volume_as_json(const Volume& volume, const Snapshot& snapshot, const Snapshot& recent);

/// The status as rates, from two snapshots `seconds` apart.
std::string rates_as_text(const Snapshot& before, const Snapshot& after, double seconds);

}  // namespace gpucrypt::cli
