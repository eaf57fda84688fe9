// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Block devices, and what each is stored on. Only open_device() opens one.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ctr_xts_kernels/block.h"
#include "gpu_worker/support/unique_fd.h"
#include "tools/cli/devices/veracrypt.h"

namespace gpucrypt::cli {

struct Device {
    std::string number;  ///< Such as 253:0. A device that is gone passes it on.
    u64 sequence = 0;    ///< Its disk's `diskseq`, which is never used again.

    /// `folder` is in sysfs.
    static std::optional<Device> in(const std::filesystem::path& folder);

    [[nodiscard]] std::filesystem::path folder() const { return "/sys/dev/block/" + number; }
    [[nodiscard]] dev_t id() const;
    [[nodiscard]] std::string node() const;
    [[nodiscard]] bool exists() const { return in(folder()) == *this; }

    /// A file of its folder; empty if there is none.
    [[nodiscard]] std::string attribute(const char* name) const;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the comparison with zero
    auto operator<=>(const Device&) const = default;
};

using Devices = std::set<Device>;

/// For reading, with any further `flags`. While it is open, its number cannot go to another device.
UniqueFd open_device(const Device& device, int flags = 0);

/// Whether it is the loop device of a volume that VeraCrypt serves through FUSE.
inline bool is_fuse_volume(const Device& device) {
    return is_veracrypt_file(device.attribute("loop/backing_file"));
}

std::map<Device, FuseVolume> fuse_volumes();

/// Those that a folder of sysfs lists, such as /sys/class/block or a device's `holders`.
Devices devices_in(const std::filesystem::path& folder);

/// One step down: a device's members, a partition's disk, or what holds a loop device's file
/// or a FUSE volume's container.
Devices devices_under(const Device& device);

/// One step up, to its holders and partitions. Files that it holds do not count.
Devices devices_over(const Device& device);

/// These, and everything that they are stored on.
Devices with_all_below(const Devices& devices);

/// What an absolute path stands for: a device node, a mount point, or an open container.
Devices devices_at(const std::string& path);

/// Those of the file system that has this file.
Devices devices_holding(const std::string& path);

/// What udev has found out about it; empty if nothing.
std::string udev_property(const Device& device, const char* name);

/// The type of the file system that is mounted from it; empty if there is none.
std::string file_system_on(const Device& device);

/// By mount point, for those that have any.
std::map<std::string, Devices> mounted_devices();

struct Mount {
    std::string number;  ///< Of its device, if it is mounted.
    std::string point;
    std::string type;
    std::string source;
};

std::vector<Mount> read_fstab();

}  // namespace gpucrypt::cli
