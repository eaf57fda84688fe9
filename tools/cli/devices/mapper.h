// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Calls to the device mapper. They take root, and its questions open no device.
#pragma once

#include "tools/cli/devices/devices.h"

namespace gpucrypt::cli {

/// A line of a table that has dm-crypt's target.
struct CryptLine {
    u64 start = 0;  ///< In sectors, like the next.
    u64 length = 0;
    /// CIPHER KEY IV_OFFSET DEVICE OFFSET [COUNT OPTION...], where KEY is only "0", or ":" if the
    /// kernel's keyring has it.
    std::vector<std::string> words;
    u64 key_bytes = 0;
};

/// Nothing if the table cannot be read.
std::optional<std::vector<CryptLine>> read_crypt_lines(const Device& device);

/// This works without root too, but then its cost grows with the number of devices.
Devices mapped_device(const std::string& name);

/// Makes a read-only device with one target, which udev ignores. The kernel removes it once the
/// descriptor is closed and nothing lies on it.
std::pair<Device, UniqueFd> create_temporary_device(const std::string& name, u64 sectors,
                                                    const char* target,
                                                    const std::string& parameters);

}  // namespace gpucrypt::cli
