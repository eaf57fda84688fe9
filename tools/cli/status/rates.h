// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What each volume has done between two snapshots.
#pragma once

#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

struct VolumeRates {
    double read_mbps = 0;
    double write_mbps = 0;
    std::optional<double> offloaded_share;
    std::optional<double> latency_ms;
    u64 in_flight = 0;
    /// An estimate, from what the module has measured of the cipher and of its own copies.
    double saved_cpus = 0;
};

/// `change` is from change_between().
VolumeRates rates_of(const Opened& opened, const Snapshot& change, double seconds);

/// The sum of its layers' counters.
Counters counters_of(const Opened& opened, const Snapshot& snapshot);

/// Of the bytes that the module saw. Nothing if there were none.
std::optional<double> offloaded_share(const Counters& counters);

/// Such as 67%, or a dash.
std::string as_percent(std::optional<double> share);

}  // namespace gpucrypt::cli
