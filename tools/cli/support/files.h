// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include <filesystem>
#include <string_view>

namespace gpucrypt::cli {

enum class Durability { until_reboot, on_disk };

/// A reader sees the old file or the new one. It keeps its mode and owner, and a link stays a link.
void replace_file(const std::filesystem::path& path, std::string_view bytes, Durability durability);

}  // namespace gpucrypt::cli
