// SPDX-License-Identifier: GPL-2.0-only OR MIT
// dm-crypt's open volumes, as the kernel lists them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/devices/mapper.h"

namespace gpucrypt::cli {

using Counters = std::map<std::string, u64>;

/// Zero for a counter that is not there.
inline u64 count_of(const Counters& counters, const std::string& name) {
    const auto found = counters.find(name);
    return found != counters.end() ? found->second : 0;
}

inline void add_to(Counters& sum, const Counters& more) {
    for (const auto& [name, count] : more) {
        sum[name] += count;
    }
}

/// The block layer's bytes_read, bytes_written, requests and request_ms.
Counters read_io(const Device& device, u64* in_flight = nullptr);

struct Header {
    std::string path;
    int version = 2;
    std::string cipher;
    u64 sector_bytes = 512;
    bool detached = false;  ///< The data is elsewhere, as it is for a backup of a header too.
    std::string uuid{};     ///< Without its dashes.
    u64 key_bytes = 0;      ///< Zero if it is not known.
};

/// A range with a key of its own. A volume has several during a re-encryption, and in BitLocker.
struct Segment {
    u64 offset = 0;
    u64 bytes = 0;
    std::string cipher;
};

/// What the module knows of a volume that uses it.
struct Binding {
    std::string algorithm;   ///< Such as xts-aes.
    std::string offload;     ///< Its own setting.
    Counters counters;       ///< Since its table was loaded.
    std::string fallback{};  ///< The CPU's driver.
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
    Device device{};
    std::string owner{};     ///< From group_volumes(): the top, if this is an inner layer.
    bool suspended = false;  ///< Or lies on one that is, so that a read would block.
    Counters io{};           ///< From read_io().
    u64 in_flight = 0;

    u64 key_bytes = 0;  ///< From the table too.

    // From add_volumes(). With none of these, gpucrypt never sees its bios.
    std::optional<Binding> binding{};
    std::string why_unknown{};  ///< Why that could not be found out.
    bool unrecognised = false;  ///< The module cannot find its bios in this kernel's dm-crypt.

    // From add_holds().
    std::string kept_by{};       ///< The `never` that covers it.
    std::string held_because{};  ///< Why it is held on the CPU.

    // From survey_storage().
    std::optional<Header> header{};  ///< On the device below; none if there are several segments.
    u64 physical_block_bytes = 512;
    std::string file_system{};  ///< Mounted directly from it.

    /// Of all its segments, between commas.
    [[nodiscard]] std::string ciphers() const;
};

/// Nothing for a device of another kind. Without root, it takes cryptsetup's label on trust, and
/// has no cipher.
std::optional<Volume> read_volume(const Device& device);

/// Those of them that are volumes, sorted by name.
std::vector<Volume> read_volumes(const Devices& devices);

inline std::vector<Volume> list_volumes() { return read_volumes(devices_in("/sys/block")); }

/// Fills in what comes from the table, and from the device mapper's UUID.
Volume parse_volume(const std::vector<CryptLine>& lines, const std::string& label);

/// Its counterpart in a list that is sorted by name. Null if there is none.
const Volume* find_volume(const std::vector<Volume>& volumes, const Volume& volume);

/// The mode and cipher that dm-crypt asks for, such as xts-aes. Empty if it names a driver.
std::string algorithm_in(const std::string& cipher);

/// Why the module could not work ahead on it, going by its table. Usually empty.
std::string why_unforeseeable(const Volume& volume);

}  // namespace gpucrypt::cli
