// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include <filesystem>

#include "gpu_worker/guest/conversation.h"
#include "gpu_worker/support/service.h"

namespace gpucrypt::guest {

/// Listens at `path` for one QEMU at a time, and serves its guest until told to stop.
/// Each connection starts with a copy of `fresh`.
void serve(const std::filesystem::path& path, const Conversation& fresh, const StopSignal& stop);

}  // namespace gpucrypt::guest
