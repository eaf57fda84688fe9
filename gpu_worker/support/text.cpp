// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/support/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <numeric>
#include <utility>

#include "gpu_worker/support/error.h"

namespace gpucrypt {

std::optional<std::string> read_whole(const std::filesystem::path& path) {
    std::ifstream file(path);
    std::string text;
    for (std::array<char, 4096> piece{}; file; text.append(piece.data(), file.gcount())) {
        file.read(piece.data(), piece.size());
    }
    if (!file.eof() || file.bad()) {
        return std::nullopt;
    }
    return text;
}

std::optional<std::string> read_text(const std::filesystem::path& path) {
    auto text = read_whole(path);
    if (text && text->ends_with('\n')) {
        text->pop_back();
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

std::vector<Fields> parse_table(const std::string& text) {
    std::vector<Fields> rows;
    for (const std::string& line : split(text, '\n')) {
        constexpr std::string_view last = " device=";
        const std::size_t end = line.find(last);
        Fields& row = rows.emplace_back();
        if (end != std::string::npos) {
            row["device"] = line.substr(end + last.size());
        }
        for (const std::string& field : split(line.substr(0, end), ' ')) {
            const std::size_t equals = field.find('=');
            row[field.substr(0, equals)] = field.substr(equals + 1);
        }
    }
    return rows;
}

std::string trimmed(std::string_view text) {
    constexpr std::string_view spaces = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
    return std::string(text.substr(0, text.find_last_not_of(spaces) + 1));
}

std::string lower_case(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return text;
}

std::string printable(std::string_view text) {
    std::string shown;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        shown += std::iscntrl(byte) != 0 ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
    }
    return shown;
}

std::optional<std::string> nearest_word(const std::string& text,
                                        const std::vector<std::string>& words) {
    std::optional<std::string> nearest;
    std::size_t fewest_edits = 3;
    const std::string typed = lower_case(text);
    for (const std::string& word : words) {
        // One row at a time of the table of edit distances between the two words' beginnings.
        std::vector<std::size_t> row(word.size() + 1);
        std::iota(row.begin(), row.end(), 0);
        for (const char letter : typed) {
            std::size_t diagonal = row[0]++;
            for (std::size_t i = 1; i < row.size(); ++i) {
                const std::size_t changed =
                    diagonal + (letter == std::tolower(word[i - 1]) ? 0 : 1);
                diagonal = std::exchange(row[i], std::min({changed, row[i] + 1, row[i - 1] + 1}));
            }
        }
        if (row.back() < fewest_edits) {
            fewest_edits = row.back();
            nearest = word;
        }
    }
    return nearest;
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
