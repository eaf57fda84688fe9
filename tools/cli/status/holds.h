// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the claims keep on the CPU, in words.
#pragma once

#include "tools/cli/settings/claims.h"
#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

/// A sentence for each cause that keeps more on the CPU than a `never` covers.
std::vector<std::string> describe_holds(const Claims& claims);

/// Fills in `snapshot.holds`, and for each of its volumes `kept_by` or `held_because`.
void add_holds(Snapshot& snapshot, const Claims& claims);

/// A sentence for each line that gives an open volume a setting, and loses to another claim.
std::vector<std::string> describe_overrides(const Claims& claims);

/// A sentence for each of the first few lines that match nothing, with the nearest name. A closed
/// volume that /etc/crypttab or /etc/fstab knows is a match, and so is a closed container.
std::vector<std::string> describe_unmatched(const Settings& settings,
                                            const std::vector<Volume>& volumes);

}  // namespace gpucrypt::cli
