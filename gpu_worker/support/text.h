// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Small files, and bytes as text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gpucrypt {

using Bytes = std::vector<std::uint8_t>;

/// The file without its last newline, or nothing if it cannot be read.
std::optional<std::string> read_text(const std::filesystem::path& path);

/// The entries of a folder, sorted; none if it cannot be read.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

std::vector<std::string> split(std::string_view text, char separator);

std::string to_hex(std::span<const std::uint8_t> bytes);
Bytes from_hex(std::string_view text);

}  // namespace gpucrypt
