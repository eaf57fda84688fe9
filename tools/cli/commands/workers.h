// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

/// Has the workers on standby attach, and returns a snapshot from after that. Throws if paused.
Snapshot recall_workers(const Snapshot& snapshot);

}  // namespace gpucrypt::cli
