// SPDX-License-Identifier: GPL-2.0-only OR MIT
// /etc/gpucrypt/volumes.conf, which gives volumes their own `offload` settings.
#pragma once

#include "crypto_provider/uapi/gpucrypt.h"
#include "tools/cli/config_lines.h"
#include "tools/cli/volume.h"

namespace gpucrypt::cli {

inline constexpr const char* settings_path = "/etc/gpucrypt/volumes.conf";

struct Settings {
    /// By a volume's name, by "UUID=" and lower-case digits, or by "*".
    std::map<std::string, gpucrypt_offload> rules;
    std::vector<BadLine> errors;

    /// A line for its UUID or its name, and else the one for "*". Of two, `never` wins.
    [[nodiscard]] gpucrypt_offload of(const Volume& volume) const;

    /// Whether a key may have to stay off the GPU. A bad line may have been meant to say so.
    [[nodiscard]] bool need_hold() const;
};

/// auto, always, never or default, in any case.
std::optional<gpucrypt_offload> parse_offload(const std::string& word);

Settings parse_settings(const std::string& text, const std::string& file = settings_path);

/// A missing file has no settings.
Settings read_settings(const std::string& path = settings_path);

}  // namespace gpucrypt::cli
