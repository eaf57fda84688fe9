// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A read-only volume with a public key, on a device of zeros that takes no memory and no disk.
#pragma once

#include "tools/cli/devices/ciphers.h"
#include "tools/cli/devices/devices.h"

namespace gpucrypt::cli {

/// The kernel removes its devices when this goes, and also when the process is killed.
class ScratchVolume {
public:
    explicit ScratchVolume(const Cascade& cascade);

    /// From the bottom up.
    [[nodiscard]] const std::vector<Device>& layers() const { return layers_; }

private:
    std::vector<Device> layers_;
    std::vector<UniqueFd> files_;
};

}  // namespace gpucrypt::cli
