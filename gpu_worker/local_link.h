// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "gpu_worker/server.h"
#include "gpu_worker/support/service.h"

namespace gpucrypt {

/// Serves this machine's module until told to stop, attaching afresh after each end.
void serve_module(Server& server, Arena& arena, const EngineInfo& info, const StopSignal& stop);

}  // namespace gpucrypt
