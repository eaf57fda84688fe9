// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "gpu_worker/support/daemon.h"

namespace gpucrypt::guest {

/// Attaches the host's worker to this guest's module, and passes on wake-ups, until told to stop.
void relay(const StopSignal& stop);

}  // namespace gpucrypt::guest
