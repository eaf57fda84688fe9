// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which of the open volumes use the module.
#pragma once

#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

/// Fills in `snapshot.volumes` and `snapshot.opened`, with the module's table. This reads no
/// volume.
void add_volumes(Snapshot& snapshot);

/// With its holds too. Throws if the module is not loaded.
Snapshot snapshot_with_volumes();

}  // namespace gpucrypt::cli
