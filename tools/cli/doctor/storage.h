// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What `gpucrypt doctor` finds out about volumes and their LUKS headers. It reads only what it is
// given.
#pragma once

#include "tools/cli/devices/opened.h"

namespace gpucrypt::cli {

struct Storage {
    bool volumes_known = false;  ///< That takes root.
    std::vector<Volume> volumes;
    std::vector<Opened> opened;
    std::vector<Header> headers;
    std::vector<std::string> silent;  ///< What did not answer in time.
    /// By volume: the suspended device, itself or one below it, for which its I/O waits.
    std::map<std::string, std::string> suspended;
};

/// `files` are devices or files with a header. It returns even if I/O is stuck.
Storage survey_storage(std::vector<Volume> volumes, const std::vector<std::string>& files);

/// Gives it its `header`, if that is among `headers` or udev has seen it, and is not detached.
void match_header(Volume& volume, std::vector<Header>& headers);

/// Nothing unless the device or file starts with a LUKS header.
std::optional<Header> read_header(const std::filesystem::path& path);

}  // namespace gpucrypt::cli
