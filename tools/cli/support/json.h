// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include <nlohmann/json.hpp>

namespace gpucrypt::cli {

/// A name need not be valid UTF-8, and JSON must.
inline std::string json_text(const nlohmann::json& value, int indent = 2) {
    return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

inline nlohmann::json or_null(const std::string& text) {
    return text.empty() ? nlohmann::json() : nlohmann::json(text);
}

}  // namespace gpucrypt::cli
