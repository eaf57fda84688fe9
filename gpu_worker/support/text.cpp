// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/support/text.h"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

#include "gpu_worker/support/error.h"

namespace gpucrypt {

std::optional<std::string> read_text(const std::filesystem::path& path) {
    std::ifstream file(path);
    if (!file) {
        return std::nullopt;
    }
    std::ostringstream content;
    content << file.rdbuf();
    std::string text = content.str();
    if (text.ends_with('\n')) {
        text.pop_back();
    }
    return text;
}

std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder) {
    std::error_code ignored;
    std::vector<std::filesystem::path> entries;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
        entries.push_back(entry.path());
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> pieces;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find(separator), text.size());
        if (end != 0) {
            pieces.emplace_back(text.substr(0, end));
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
    return fmt::format("{:02x}", fmt::join(bytes, ""));
}

Bytes from_hex(std::string_view text) {
    Bytes bytes(text.size() / 2);
    bool valid = text.size() % 2 == 0;
    for (std::size_t i = 0; valid && i < bytes.size(); ++i) {
        const char* digits = text.data() + 2 * i;
        valid = std::from_chars(digits, digits + 2, bytes[i], 16).ptr == digits + 2;
    }
    if (!valid) {
        fail("expected pairs of hex digits");
    }
    return bytes;
}

}  // namespace gpucrypt
