// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What `gpucrypt doctor` finds out about the machine.
#pragma once

#include "tools/cli/snapshot.h"

namespace gpucrypt::cli {

struct Volume {
    std::string name;
    std::string cipher;  ///< As in dm-crypt's table.
    u64 sector_bytes = 512;
};

struct Facts {
    std::optional<Snapshot> module;
    std::string kernel;  ///< Its release.
    bool module_installed = false;
    bool secure_boot = false;
    bool has_guest_port = false;
    std::string gpu_obstacle;

    bool volumes_known = false;  ///< Listing them takes root, and dmsetup.
    std::vector<Volume> volumes;
    std::vector<std::string> headers_naming_driver;
};

/// `headers` are files to look at besides the block devices.
Facts gather_facts(const std::vector<std::string>& headers);

/// Takes the output of `dmsetup table --target crypt`.
std::vector<Volume> parse_volumes(const std::string& tables);

/// Whether a device or file starts with a LUKS header whose cipher is one of our drivers.
bool header_names_driver(const std::filesystem::path& path);

}  // namespace gpucrypt::cli
