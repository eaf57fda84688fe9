// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Small files, and bytes as text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gpucrypt {

using Bytes = std::vector<std::uint8_t>;

/// Nothing if the file cannot be read.
std::optional<std::string> read_whole(const std::filesystem::path& path);

/// The same, without its last newline.
std::optional<std::string> read_text(const std::filesystem::path& path);

/// The entries of a folder, sorted; none if it cannot be read.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

std::vector<std::string> split(std::string_view text, char separator);

using Fields = std::map<std::string, std::string>;

/// Rows of name=value between spaces. The value of `device` runs to the end of its row.
std::vector<Fields> parse_table(const std::string& text);

/// Without the white space at its ends.
std::string trimmed(std::string_view text);
std::string lower_case(std::string text);

/// Safe for a terminal: control characters become \xNN.
std::string printable(std::string_view text);

/// The one of `words` that `text` looks like a misspelling of, if any.
std::optional<std::string> nearest_word(const std::string& text,
                                        const std::vector<std::string>& words);

std::string to_hex(std::span<const std::uint8_t> bytes);
Bytes from_hex(std::string_view text);

}  // namespace gpucrypt
