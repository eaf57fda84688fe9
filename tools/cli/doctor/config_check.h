// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Finds lines in /etc that modprobe, systemd or gpucrypt would refuse or silently ignore.
#pragma once

#include <map>

#include "gpu_worker/config/config_lines.h"

namespace gpucrypt::cli {

std::vector<BadLine> check_modprobe_file(const std::string& text, const std::string& file);

/// One of the files that give gpucryptd its OPTIONS.
std::vector<BadLine> check_worker_file(const std::string& text, const std::string& file);

/// What modprobe is told about the module.
struct ModuleOrders {
    bool kept_out = false;
    std::map<std::string, std::string> parameters;  ///< Spelt as sysfs would.
};

/// From the output of `modprobe --showconfig`.
ModuleOrders read_module_orders(const std::string& configuration);

/// Every such file on this machine.
std::vector<BadLine> check_config_files();

}  // namespace gpucrypt::cli
