// SPDX-License-Identifier: GPL-2.0-only OR MIT
// dm-crypt's open volumes, as the kernel lists them.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::cli {

using Counters = std::map<std::string, u64>;

/// Zero for a counter that is not there.
inline u64 count_of(const Counters& counters, const std::string& name) {
    const auto found = counters.find(name);
    return found != counters.end() ? found->second : 0;
}

struct Header {
    std::string path;
    int version = 2;
    std::string cipher;
    u64 sector_bytes = 512;
    bool detached = false;  ///< The data is elsewhere, as it is for a backup of a header too.
    std::string uuid{};     ///< Without its dashes.
};

/// A range with a key of its own. A volume has several during a re-encryption, and in BitLocker.
struct Segment {
    u64 offset = 0;
    u64 bytes = 0;
    std::string cipher;
};

/// What the module knows of a volume that uses it.
struct Binding {
    std::vector<u32> transforms;
    std::string algorithm;  ///< Such as xts-aes.
    std::string offload;    ///< Its own setting.
    Counters counters;      ///< Since it was identified.
};

struct Volume {
    // From dm-crypt's table, which only root can read.
    std::string name;
    std::string cipher;
    u64 sector_bytes = 512;
    u64 bytes = 0;
    std::vector<std::string> options{};  ///< All but the sector size.
    bool key_in_keyring = false;
    std::string device_number{};  ///< Of the device below.

    // From sysfs.
    std::string kind{};  ///< As cryptsetup labels it: LUKS1, LUKS2, PLAIN and so on.
    std::string uuid{};  ///< Of the header that opened it.
    std::vector<Segment> segments{};
    std::filesystem::path folder{};  ///< Its own, in sysfs.
    std::string number{};            ///< Such as 253:0.
    std::set<std::string> below{};   ///< The numbers of all the devices that it lies on.
    bool suspended = false;          ///< Or lies on one that is, so that a read would block.
    Counters io{};                   ///< bytes_read, bytes_written, requests and request_ms.
    u64 in_flight = 0;

    // From identify_volumes(). With neither of these, it certainly does not use gpucrypt.
    std::optional<Binding> binding{};
    std::string why_unknown{};  ///< Why that could not be found out.

    // From survey_storage().
    std::optional<Header> header{};  ///< On the device below; none if there are several segments.
    u64 physical_block_bytes = 512;
    std::string file_system{};  ///< Directly on it, if it has 512-byte sectors.
    u64 file_system_unit = 0;   ///< The least that the file system reads or writes.

    [[nodiscard]] std::string node() const { return "/dev" / folder.filename(); }
};

/// Sorted by name. It reads no disk. Without root, it has cryptsetup's volumes, with no cipher.
std::vector<Volume> list_volumes();

/// Takes the output of `dmsetup table --target crypt`.
std::vector<Volume> parse_volumes(const std::string& tables);

/// Takes a name, or a path such as /dev/mapper/NAME or /dev/dm-0. Null if there is none.
const Volume* find_volume(const std::vector<Volume>& volumes, const std::string& name);

/// The same, but throws.
const Volume& require_volume(const std::vector<Volume>& volumes, const std::string& name);

/// False if its device number has gone to another volume since it was listed.
bool is_still_open(const Volume& volume);

/// `device` is a block device's folder in sysfs.
bool would_block(const std::filesystem::path& device);

/// The mode and cipher that dm-crypt asks for, such as xts-aes. Empty if it names a driver.
std::string algorithm_in(const std::string& cipher);

/// The volume of which this is an inner layer, as in a cascade; else the volume itself.
const Volume& owner_of(const Volume& volume, const std::vector<Volume>& volumes);

}  // namespace gpucrypt::cli
