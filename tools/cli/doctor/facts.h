/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// What `gpucrypt doctor` finds out about the machine.
#pragma once

#include "gpu_worker/config/settings.h"
#include "tools/cli/doctor/storage.h"
#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

struct Facts {
    std::optional<Snapshot> module;
    std::vector<FaultyGpu> faulty_gpus;  ///< With or without the module.
    std::string kernel;                  ///< Its release.
    bool module_installed = false;
    bool kept_out = false;  ///< modprobe is told not to load it.
    /// Parameters for which modprobe has another value than the loaded module: that value.
    std::map<std::string, std::string> unmet_parameters;
    std::string bare_initramfs;  ///< The running kernel's, if it has dm-crypt and lacks the module.
    std::string platform_limit;
    std::string dkms_certificate;
    bool secure_boot = false;
    bool fips = false;
    bool has_guest_port = false;
    std::string gpu_obstacle;  ///< Looked for only if there is no worker.
    std::vector<int> stopped_workers;
    std::vector<BadLine> bad_lines;
    Settings settings;
    bool settings_pending = false;       ///< The file has changed since it was applied.
    std::vector<std::string> overrides;  ///< From describe_overrides().
    std::vector<std::string> unmatched;  ///< From describe_unmatched().
    Storage storage;
};

/// `headers` are devices and files to read. Nothing else is.
Facts gather_facts(const std::vector<std::string>& headers);

}  // namespace gpucrypt::cli
