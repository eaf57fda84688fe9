// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which of the open volumes use the module.
#pragma once

#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

/// Fills in `snapshot.volumes` from the module's table. This reads no volume.
void add_volumes(Snapshot& snapshot);

}  // namespace gpucrypt::cli
