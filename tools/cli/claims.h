// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The settings in force, and the volumes that each has reached. A volume keeps its setting for as
// long as it is open, whatever becomes of its name, its table or its mount point.
#pragma once

#include "tools/cli/settings.h"
#include "tools/cli/volume.h"

namespace gpucrypt::cli {

/// A line of volumes.conf, or a `gpucrypt set`.
struct Claim {
    std::string name;
    gpucrypt_offload offload = GPUCRYPT_OFFLOAD_DEFAULT;
    bool by_hand = false;
    Devices subjects{};  ///< What the name has stood for.
    Devices volumes{};   ///< What that has reached.
};

struct Claims {
    std::vector<Claim> all;
    std::string bad_line;                ///< The file's first.
    std::vector<std::string> unmatched;  ///< `never` lines that may be misspelt.
    std::vector<std::string> awaited;    ///< `never` lines whose devices are still to appear.

    static Claims load();
    void save() const;

    /// Takes in the file. Only `afresh` drops a `never` that has left it, or a setting by hand,
    /// and nothing here drops a `never` by hand. Returns whether the settings have changed.
    bool adopt(const Settings& settings, bool afresh);

    /// Brings each claim up to date with the devices. `volumes` are those that may be new.
    void follow(const Settings& settings, const std::vector<Volume>& volumes);

    /// Replaces what was set by hand for the same subjects. Throws if a `never` stands against it.
    void add_by_hand(Claim claim);

    /// GPUCRYPT_OFFLOAD_UNSET if it is to be held.
    [[nodiscard]] gpucrypt_offload offload_of(const Device& volume, bool is_file_system) const;

    [[nodiscard]] bool need_hold() const;

    /// Why volumes that could have a setting are held: a clause for each cause.
    [[nodiscard]] std::vector<std::string> doubts() const;
};

}  // namespace gpucrypt::cli
