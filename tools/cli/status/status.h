// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A snapshot in its forms. `recent` has the counts of the last moments: see change_between().
#pragma once

#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

/// `verbose` adds the layers, the drivers, the traffic and the services.
std::string status_as_text(const Snapshot& snapshot, const Snapshot& recent, bool verbose);
std::string status_as_json(const Snapshot& snapshot, const Snapshot& recent);

/// With no snapshot, it says only that the module is not loaded.
std::string status_as_prometheus(const std::optional<Snapshot>& snapshot);

/// Each in full, with its traffic.
std::string volumes_as_text(const std::vector<Opened>& opened, const Snapshot& snapshot,
                            const Snapshot& recent);
std::string volume_as_json(const Opened& opened, const Snapshot& snapshot, const Snapshot& recent);

/// The status as rates, from two snapshots `seconds` apart. The JSON is one line.
std::string rates_as_text(const Snapshot& before, const Snapshot& after, double seconds,
                          bool verbose);
std::string rates_as_json(const Snapshot& before, const Snapshot& after, double seconds);

}  // namespace gpucrypt::cli
