// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The settings in force, and the volumes that each has reached. Renaming or unmounting a volume,
// or giving it a new table, does not change its setting.
#pragma once

#include "gpu_worker/config/settings.h"
#include "tools/cli/settings/lookup.h"

namespace gpucrypt::cli {

/// Which volumes a `never` keeps on the CPU, besides those that it covers.
enum class Hold { none, without_a_line, all };

/// A line of volumes.conf, or a `gpucrypt set`.
struct Claim {
    std::string name;
    gpucrypt_offload offload = GPUCRYPT_OFFLOAD_DEFAULT;
    bool by_hand = false;
    Devices subjects{};         ///< The devices that the name has stood for.
    Devices volumes{};          ///< The volumes that get the setting through those.
    Kind kind = Kind::unknown;  ///< As last seen. Only a `never` has a kind and a hold.
    Hold hold = Hold::none;
    std::size_t line = 0;

    /// The setting, with its line or its command.
    [[nodiscard]] std::string describe() const;
};

struct Ruling {
    gpucrypt_offload offload;  ///< GPUCRYPT_OFFLOAD_UNSET if the volume is held.
    const Claim* by = nullptr;
};

struct Claims {
    std::vector<Claim> all;
    std::string bad_line;  ///< Describes the file's first bad line, if it has one.

    static Claims load();
    void save() const;

    /// Takes in the file. Only `afresh` drops a `never` that has left it, or a setting by hand,
    /// and nothing here drops a `never` by hand. Returns whether the settings have changed.
    bool adopt(const Settings& settings, bool afresh);

    /// Drops the lines with these names, even a `never`, and what was set by hand for the subjects.
    void forget(const std::set<std::string>& names, const Devices& subjects);

    /// Brings each claim up to date with the devices. `volumes` are those that may be new.
    /// `known` has the names that have been a volume's, in this boot or an earlier one.
    void follow(const std::vector<Volume>& volumes, const std::set<std::string>& known);

    /// What `known` should be from now on.
    [[nodiscard]] std::set<std::string> names_of_volumes() const;

    /// Replaces what was set by hand for the same subjects. Throws if a `never` stands against it.
    void add_by_hand(Claim claim);

    [[nodiscard]] Ruling ruling_on(const Device& volume) const;

    [[nodiscard]] bool need_hold() const;
};

}  // namespace gpucrypt::cli
