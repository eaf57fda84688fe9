// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/bindings.h"

#include <algorithm>

#include "tools/cli/status/holds.h"

namespace gpucrypt::cli {
namespace {

/// A zero for each of the module's counters that a volume has too.
Counters no_traffic(const Counters& all) {
    Counters zeros;
    for (const auto& [name, count] : all) {
        if (name == "offloaded" || name == "replayed" || name.starts_with("cpu") ||
            name.starts_with("bytes_")) {
            zeros[name] = 0;
        }
    }
    return zeros;
}

/// The module learns a transform's volume from its first request.
void guess_binding(Volume& volume, const Snapshot& snapshot) {
    const Transforms& transforms = snapshot.transforms;
    if (snapshot.protocol != GPUCRYPT_PROTOCOL) {
        volume.why_unknown = "the module is of another release";
        return;
    }
    for (const auto& [algorithm, unbound] : transforms.unbound) {
        if (!volume.cipher.empty() && algorithm != algorithm_in(volume.cipher) &&
            !volume.cipher.starts_with("capi:gpu-" + algorithm)) {
            continue;
        }
        volume.unrecognised |= unbound.unrecognised != 0;
        if (unbound.unused == 0 || volume.unrecognised) {
            continue;
        }
        if (volume.cipher.empty() || snapshot.drivers_in_use.contains(algorithm)) {
            volume.why_unknown = "it has had no I/O yet, or was opened before the module loaded";
        } else {
            // No other driver has a user, so the transform can only be ours.
            const auto setting = transforms.settings.find(volume.device.sequence);
            volume.binding = {algorithm,
                              setting != transforms.settings.end() ? setting->second : "unset",
                              no_traffic(snapshot.counters)};
        }
    }
}

}  // namespace

void add_volumes(Snapshot& snapshot) {
    // The table is read after the list, so that it has the transforms of every volume there.
    snapshot.volumes = list_volumes();
    snapshot.transforms = read_transforms();
    for (Volume& volume : snapshot.volumes) {
        const auto& bound = snapshot.transforms.bound;
        if (const auto found = bound.find(volume.device.number); found != bound.end()) {
            volume.binding = found->second;
        } else {
            guess_binding(volume, snapshot);
        }
    }
    snapshot.opened = group_volumes(snapshot.volumes);
}

Snapshot snapshot_with_volumes() {
    Snapshot snapshot = require_snapshot();
    add_volumes(snapshot);
    add_holds(snapshot, Claims::load());
    return snapshot;
}

}  // namespace gpucrypt::cli
