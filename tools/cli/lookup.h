// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a name stands for now. This opens no device.
#pragma once

#include "tools/cli/volume.h"

namespace gpucrypt::cli {

/// Takes a normal_name(). A UUID or a label is found through udev's links, and among `volumes`.
Devices devices_called(const std::string& name, const std::vector<Volume>& volumes);

/// What /etc/fstab and /etc/crypttab say of a name.
struct Listing {
    bool listed = false;
    Devices devices{};     ///< What the other names on its lines stand for.
    bool awaited = false;  ///< It is not there yet, and may turn out to lie on any volume.
};

/// `seen` has the names that led here: a container may be mounted over its own folder.
Listing look_in_tables(const std::string& name, const std::vector<Volume>& volumes,
                       std::set<std::string> seen = {});

/// Such as "; did you mean 'cryptroot'?", or empty if nothing is like it.
std::string suggest_name(const std::string& name);

/// The subjects_of() what the user typed in a command. Throws if there are none.
Devices require_subjects(const std::string& typed, const std::vector<Volume>& volumes);

}  // namespace gpucrypt::cli
