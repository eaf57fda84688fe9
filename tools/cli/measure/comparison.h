// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a series of paired samples says of the gain.
#pragma once

#include <optional>

#include "tools/cli/measure/reader.h"

namespace gpucrypt::cli {

/// The paths take this many turns each.
inline constexpr std::size_t pairs_of_samples = 8;

struct Path {
    std::vector<Sample> samples;

    [[nodiscard]] Sample total() const;
    [[nodiscard]] double mbps() const { return total().bytes / total().seconds / 1e6; }
    [[nodiscard]] double cpu_seconds_per_gb() const {
        return total().cpu_seconds / total().bytes * 1e9;
    }
};

struct Comparison {
    const char* load;
    Path without{};
    Path with{};
    Path disk{};  ///< The same load on the device below, if there is one.
    double offloaded_share = 0;

    [[nodiscard]] double gain() const { return with.mbps() / without.mbps(); }

    /// Whether the pairs differ too much among themselves to show that either path is faster.
    [[nodiscard]] bool is_within_noise() const;

    [[nodiscard]] bool is_disk_bound() const;
};

}  // namespace gpucrypt::cli
