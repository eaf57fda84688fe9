// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The lines of a file in /etc, and what is wrong with one.
#pragma once

#include <string>
#include <vector>

namespace gpucrypt {

struct Line {
    std::size_t number;
    std::string text;
};

struct BadLine {
    std::string file;
    std::size_t number;
    std::string why;

    [[nodiscard]] std::string describe() const;
};

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Trimmed, and without blank lines and comments. A line that ends in a backslash takes in the
/// next.
std::vector<Line> lines_of(const std::string& text);

/// Without the quotes at its ends, if it has a pair.
std::string unquoted(const std::string& text);

}  // namespace gpucrypt
