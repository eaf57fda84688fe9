// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The GPUs that have given a wrong result. The module lists them while it is loaded, and
// /var/lib/gpucrypt/quarantine has a file for each, named by its UUID, so that they outlast it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "gpu_worker/module/module_device.h"

namespace gpucrypt {

struct FaultyGpu {
    std::string uuid;
    std::string check = "unknown";
    std::string op = "unknown";
    std::string volume{};  ///< Its name then. Empty if there was none, or it was not identified.

    /// Whether earlier wrong results can have reached a disk or a reader.
    [[nodiscard]] bool may_have_escaped() const;
    /// What it did, and whether that can have done harm.
    [[nodiscard]] std::string describe() const;

    bool operator==(const FaultyGpu&) const = default;
};

/// From the module and the files. It changes nothing. `root` has sys/ and var/.
std::vector<FaultyGpu> faulty_gpus(const std::filesystem::path& root = "/");

/// Brings the module's list and the files up to date with each other. A file that cannot be
/// written is logged, since the module's list still stands.
void keep_quarantine(ModuleDevice& module);

/// Takes a GPU off the files, and off the module's list if that is loaded.
void clear_quarantine(const std::string& uuid);

}  // namespace gpucrypt
