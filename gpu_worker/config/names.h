// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The ways to name a volume, in volumes.conf and in commands. This looks at no device.
#pragma once

#include <string>

namespace gpucrypt {

/// One spelling for all that mean the same. It is "*", a bare name such as root or sda2, an
/// absolute path, or a tag such as UUID=... Throws if `given` is none of those.
std::string normal_name(const std::string& given);

/// The same, but empty in place of an error.
std::string normal_name_or_none(const std::string& given);

/// Whether a normal name is UUID=..., LABEL=..., PARTUUID=... or PARTLABEL=...
bool is_tag(const std::string& name);

/// Whether a normal name is a mount point or a file.
inline bool is_place(const std::string& name) {
    return name.starts_with('/') && !name.starts_with("/dev/");
}

/// Whether a normal name has the form of a mount point's, a file system's or a logical volume's.
bool may_name_contents(const std::string& name);

/// What the device mapper would call a normal name: /dev/vg/lv is vg-lv. Else empty.
std::string mapper_name_in(const std::string& name);

/// Whether it is a name such as veracrypt1, which goes to whichever volume is opened in that slot.
bool is_slot(const std::string& name);

/// Puts the dashes into 32 hex digits.
std::string dashed_uuid(std::string digits);

/// Undoes \x20 as udev and the device mapper write it, and \040 as fstab does.
std::string unescaped(std::string text);

}  // namespace gpucrypt
