// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which volumes a setting reaches. This follows the stack of devices, and not their names.
#pragma once

#include "tools/cli/devices/volume.h"

namespace gpucrypt::cli {

/// Such a device has no line of dm-crypt's during a re-encryption, or with OPAL alone.
bool is_luks(const Device& device);

/// A cascade encrypts with several ciphers, as one volume on another. This is the volume on top,
/// or `volume` itself if it is no inner layer.
Volume top_of_cascade(const Volume& volume);

/// The layers of its cascade that lie below it, from the nearest on.
std::vector<Device> layers_under(const Volume& volume);

/// What naming these devices means. For a volume, that is its whole cascade. For something that
/// volumes lie on, such as a partition, it is the nearest of those. Otherwise it is the device,
/// if it lies on a volume.
Devices subjects_of(const Devices& devices);

/// Every volume among the subjects or below them: what `never` covers.
Devices all_volumes_of(const Devices& subjects);

/// Only the first on each way down, with their cascades: what the other settings cover.
Devices nearest_volumes_of(const Devices& subjects);

}  // namespace gpucrypt::cli
