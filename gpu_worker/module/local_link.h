/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#pragma once

#include "gpu_worker/engine/server.h"
#include "gpu_worker/module/standby.h"

namespace gpucrypt {

/// Serves this machine's module, attaching again after each fault. Returns nothing when told to
/// stop. At a pause, or after `release_after` with no gain, it returns the attachment's watch.
std::optional<GainWatch> serve_module(Server& server, Arena& arena, const EngineInfo& info,
                                      Duration release_after, const StopSignal& stop);

}  // namespace gpucrypt
