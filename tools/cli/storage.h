// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What `gpucrypt doctor` finds on the disks: LUKS headers, and the file systems on volumes.
#pragma once

#include "tools/cli/volume.h"

namespace gpucrypt::cli {

struct Storage {
    bool volumes_known = false;  ///< That takes root, and dmsetup.
    std::vector<Volume> volumes;
    std::vector<Header> headers;
    std::vector<std::string> silent;  ///< What did not answer in time.
};

/// `files` are looked at besides the block devices. It returns even if I/O is stuck.
Storage survey_storage(std::vector<Volume> volumes, const std::vector<std::string>& files);

/// Nothing unless the device or file starts with a LUKS header.
std::optional<Header> read_header(const std::filesystem::path& path);

}  // namespace gpucrypt::cli
