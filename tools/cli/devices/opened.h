// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Volumes as their owners opened them. A cascade is one, whatever its layers are called.
#pragma once

#include "tools/cli/devices/volume.h"

namespace gpucrypt::cli {

struct Opened {
    std::string name;
    Device device;
    /// Places in the list of dm-crypt's volumes, from the top down. None if FUSE serves it.
    std::vector<std::size_t> layers;
    std::string encryption;   ///< Such as AES-Twofish-Serpent. Empty if it is not known.
    std::string container{};  ///< The file or device that has its ciphertext.
    std::vector<std::string> mount_points{};
    std::string why_fuse{};
    Counters io{};  ///< From read_io().
    u64 in_flight = 0;

    /// Such as "Serpent, in /dev/sda2, mounted on /home".
    [[nodiscard]] std::string describe() const;
};

/// Sorted by name, with those that FUSE serves last. It also fills in each layer's `owner`.
std::vector<Opened> group_volumes(std::vector<Volume>& volumes);

/// Those that subjects_of() has found, or that the subjects are stored on.
std::vector<Opened> opened_among(const std::vector<Opened>& all, const Devices& subjects);

}  // namespace gpucrypt::cli
