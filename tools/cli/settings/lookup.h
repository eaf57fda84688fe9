// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a name stands for now. This opens no device.
#pragma once

#include "tools/cli/devices/opened.h"

namespace gpucrypt::cli {

/// Takes a normal_name(). A UUID or a label is found through udev's links, and among `volumes`.
Devices devices_called(const std::string& name, const std::vector<Volume>& volumes);

/// What a name is the name of.
enum class Kind {
    unknown,
    volume,    ///< An encrypted volume itself, or the partition or file that it is in.
    contents,  ///< A mount point, file system, logical volume or array, which can move or grow.
};

struct Match {
    Devices devices{};  ///< With those of its other names in /etc/fstab and /etc/crypttab.
    Kind kind = Kind::unknown;
    bool in_fstab = false;
    bool by_file = false;  ///< A command has named a file or folder that is on the volume.
};

/// A container that is closed stands for the devices that hold it.
Match match(const std::string& name, const std::vector<Volume>& volumes);

/// Such as "; did you mean 'cryptroot'?", or empty if nothing is like it.
std::string suggest_name(const std::string& name);

/// For what the user typed in a command. Its devices are subjects_of(), and it throws if there are
/// none. Only here does any file or folder stand for the volume that it is on.
Match require_subjects(const std::string& typed, const std::vector<Volume>& volumes);

/// The same, as the volumes that were opened.
std::vector<Opened> require_opened(const std::string& typed, const std::vector<Opened>& opened,
                                   const std::vector<Volume>& volumes);

/// Whether it is a cipher's name, and no volume's.
bool names_a_cipher(const std::string& typed, const std::vector<Volume>& volumes);

}  // namespace gpucrypt::cli
