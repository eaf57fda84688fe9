// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/config/config_lines.h"

#include <fmt/format.h>

#include <sstream>

#include "gpu_worker/support/text.h"

namespace gpucrypt {

std::string BadLine::describe() const {
    return printable(fmt::format("{}, line {}: {}", file, number, why));
}

std::vector<Line> lines_of(const std::string& text) {
    std::vector<Line> lines;
    std::istringstream stream(text);
    std::size_t number = 0;
    for (std::string raw; std::getline(stream, raw);) {
        const Line line{++number, trimmed(raw)};
        if (!lines.empty() && lines.back().text.ends_with('\\')) {
            lines.back().text.back() = ' ';
            lines.back().text += line.text;
        } else if (!line.text.empty() && line.text[0] != '#' && line.text[0] != ';') {
            lines.push_back(line);
        }
    }
    return lines;
}

std::string unquoted(const std::string& text) {
    const bool quoted =
        text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
    return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace gpucrypt
