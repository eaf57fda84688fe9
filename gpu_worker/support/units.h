// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Transforms for options whose numbers may have a unit. A bare number has the function's own.
#pragma once

#include <CLI/CLI.hpp>

namespace gpucrypt {

template <class Number>
CLI::Validator in_seconds() {
    std::map<std::string, Number> units = {
        {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    if constexpr (std::is_floating_point_v<Number>) {
        units["ms"] = 0.001;
    }
    return CLI::AsNumberWithUnit(units).description("");
}

inline CLI::Validator in_mebibytes() {
    const std::map<std::string, unsigned> units = {{"m", 1},    {"mb", 1},    {"mib", 1},
                                                   {"g", 1024}, {"gb", 1024}, {"gib", 1024}};
    return CLI::AsNumberWithUnit(units).description("");
}

/// CLI11's units are letters only.
inline std::string in_percent(std::string text) {
    return text.ends_with('%') ? CLI::detail::trim_copy(text.erase(text.size() - 1)) : text;
}

}  // namespace gpucrypt
