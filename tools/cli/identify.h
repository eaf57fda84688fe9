// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Finds out which of the module's transforms each volume has, by reading the volume while the
// module watches the buffer. The module remembers the answer, so a volume that uses it is read only
// once.
#pragma once

#include <chrono>

#include "tools/cli/snapshot.h"

namespace gpucrypt::cli {

struct Inquiry {
    std::chrono::seconds patience{2};
    /// A volume to read even if it is known, since a refresh may have given it a new transform.
    std::string changed{};
    /// A moment ago's. Its verdicts stand if no transform has come or gone.
    const Snapshot* earlier = nullptr;
};

/// Fills in `snapshot.volumes`, each with its binding, or why that is unknown. Call it before any
/// thread starts.
void identify_volumes(Snapshot& snapshot, const Inquiry& inquiry = {});

/// The transforms that wrote to one segment's data, in order.
struct Sighting {
    std::string volume;  ///< Its device number.
    std::vector<u32> transforms;
    u32 keys = 1;  ///< How many transforms the segment has, at most.
};

/// By transform, the volumes that seem to have it. `named` may include some of those seen.
std::map<u32, std::set<std::string>> attribute(const std::vector<Sighting>& sightings,
                                               const std::vector<Volume>& volumes,
                                               const std::map<std::string, Binding>& named);

/// Gives the volume's transforms a setting, a gpucrypt_offload.
void set_offload(const Volume& volume, u32 offload);

}  // namespace gpucrypt::cli
