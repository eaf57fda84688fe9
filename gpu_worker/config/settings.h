// SPDX-License-Identifier: GPL-2.0-only OR MIT
// /etc/gpucrypt/volumes.conf, which gives volumes their own `offload` settings.
#pragma once

#include <map>
#include <optional>

#include "crypto_provider/uapi/gpucrypt.h"
#include "gpu_worker/config/config_lines.h"

namespace gpucrypt {

inline constexpr const char* settings_path = "/etc/gpucrypt/volumes.conf";

struct Settings {
    std::map<std::string, gpucrypt_offload> rules;  ///< By normal_name().
    std::vector<BadLine> errors;
    std::map<std::string, std::size_t> lines{};  ///< The number of each rule's.

    /// Whether a key may have to stay off the GPU. A bad line may have been meant to say so.
    [[nodiscard]] bool need_hold() const;
};

/// auto, always, never or default, in any case.
std::optional<gpucrypt_offload> parse_offload(const std::string& word);

Settings parse_settings(const std::string& text, const std::string& file = settings_path);

/// A missing file has no settings.
Settings read_settings(const std::string& path = settings_path);

/// While the module holds, what has no setting stays on the CPU. This returns once no worker has
/// a key that may not be offloaded.
void set_hold(bool hold);

/// For a worker, before it attaches, in case `gpucrypt apply` has not run.
void hold_if_needed();

}  // namespace gpucrypt
