// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include <filesystem>

#include "gpu_worker/guest/conversation.h"
#include "gpu_worker/support/daemon.h"

namespace gpucrypt::guest {

/// The socket that one QEMU at a time connects to.
class Listener {
public:
    explicit Listener(const std::filesystem::path& path);

    /// Serves guests; each connection starts with a copy of `fresh`. Returns false when told to
    /// stop, and true when no guest has been attached for so long that the GPU should be released.
    [[nodiscard]] bool serve(const Conversation& fresh, const StopSignal& stop) const;

    /// Needs no engine. Returns true when a guest asks to attach, and false when told to stop.
    /// It hangs up on the guest, whose QEMU connects again and whose agent asks again.
    /// Like serve(), it wipes the file `arena` once QEMU has gone.
    [[nodiscard]] bool await_guest(const std::filesystem::path& arena,
                                   const StopSignal& stop) const;

private:
    [[nodiscard]] UniqueFd accept(Duration limit, const StopSignal& stop) const;

    UniqueFd socket_;
};

}  // namespace gpucrypt::guest
