// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The hardware, in facts that do not identify its owner. `root` has proc/ and sys/.
#pragma once

#include <filesystem>
#include <string>

namespace gpucrypt::cli {

std::string cpu_name(const std::filesystem::path& root = "/");

/// Whether the CPU is QEMU's emulation of one.
bool is_emulated_cpu();

/// Such as "16.0 GT/s PCIe x16", or empty. An idle GPU slows its link, so ask under load.
std::string gpu_link(std::size_t gpu, const std::filesystem::path& root = "/");

}  // namespace gpucrypt::cli
