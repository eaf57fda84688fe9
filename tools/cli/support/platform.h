// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What differs between the systems that gpucrypt is run on. `root` has etc/, proc/, run/ and var/.
#pragma once

#include <filesystem>
#include <string>

namespace gpucrypt::cli {

/// Under WSL or in a container, what cannot work there. Otherwise empty.
std::string platform_limit(const std::filesystem::path& root = "/");

/// The certificate with which DKMS signs modules.
std::string dkms_certificate(const std::filesystem::path& root = "/");

}  // namespace gpucrypt::cli
