// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/devices.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <libmount/libmount.h>
#include <libudev.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

namespace fs = std::filesystem;

/// libmount undoes the table's escapes, and passes over what `mount` would.
std::vector<Mount> read_table(const char* path) {
    const std::unique_ptr<libmnt_table, decltype(&::mnt_unref_table)> table(
        ::mnt_new_table_from_file(path), ::mnt_unref_table);
    const std::unique_ptr<libmnt_iter, decltype(&::mnt_free_iter)> place(
        ::mnt_new_iter(MNT_ITER_BACKWARD), ::mnt_free_iter);
    const auto text = [](const char* field) { return field != nullptr ? field : ""; };
    std::vector<Mount> mounts;
    for (libmnt_fs* row = nullptr; ::mnt_table_next_fs(table.get(), place.get(), &row) == 0;) {
        const dev_t number = ::mnt_fs_get_devno(row);
        mounts.push_back({fmt::format("{}:{}", major(number), minor(number)),
                          text(::mnt_fs_get_target(row)), text(::mnt_fs_get_fstype(row)),
                          text(::mnt_fs_get_source(row))});
    }
    return mounts;
}

/// The last to be mounted comes first, since it hides the others at its place.
std::vector<Mount> read_mounts() { return read_table("/proc/self/mountinfo"); }

Devices device_in(const fs::path& folder) {
    const auto device = Device::in(folder);
    return device ? Devices{*device} : Devices();
}

Devices device_behind_node(const std::string& path) {
    struct stat node {};
    return path.starts_with('/') && ::stat(path.c_str(), &node) == 0 && S_ISBLK(node.st_mode)
               ? device_in(
                     fmt::format("/sys/dev/block/{}:{}", major(node.st_rdev), minor(node.st_rdev)))
               : Devices();
}

/// btrfs has a device number of its own, and may have several devices.
Devices devices_of(const Mount& mount) {
    Devices found = device_in("/sys/dev/block/" + mount.number);
    if (!found.empty() || !mount.source.starts_with("/dev/")) {
        return found;
    }
    found = device_behind_node(mount.source);
    for (const fs::path& pool : list_folder("/sys/fs/btrfs")) {
        Devices members = devices_in(pool / "devices");
        if (!found.empty() && members.contains(*found.begin())) {
            return members;
        }
    }
    return found;
}

bool lies_on(const Device& upper, const Device& lower) {
    return upper == lower || std::ranges::any_of(devices_over(lower), [&](const Device& between) {
               return lies_on(upper, between);
           });
}

/// This goes by the table of mounts, since asking a file system may hang. A container can be
/// mounted over its own folder, so what lies on `loop` is passed over.
Devices devices_holding(const std::string& path, const std::optional<Device>& loop,
                        std::vector<Mount> mounts = read_mounts()) {
    std::ranges::stable_sort(mounts, std::greater(), [](const Mount& m) { return m.point.size(); });
    for (const Mount& mount : mounts) {
        if (mount.point != "/" && !(path + "/").starts_with(mount.point + "/")) {
            continue;
        }
        if (mount.type == "ecryptfs") {
            const std::string folder = mount.source;
            std::erase_if(mounts, [](const Mount& any) { return any.type == "ecryptfs"; });
            return devices_holding(folder, loop, std::move(mounts));
        }
        Devices found = devices_of(mount);
        const auto is_above = [&](const Device& one) { return loop && lies_on(one, *loop); };
        if (std::ranges::none_of(found, is_above)) {
            return found;
        }
    }
    return {};
}

Devices loops_with(const std::function<bool(const std::string&)>& file_fits) {
    Devices loops;
    for (const fs::path& disk : list_folder("/sys/block")) {
        if (disk.filename().string().starts_with("loop") &&
            file_fits(read_text(disk / "loop/backing_file").value_or(""))) {
            loops.merge(device_in(disk));
        }
    }
    return loops;
}

bool is_mount_point(const std::string& path) {
    const auto mounts = read_mounts();
    return std::ranges::find(mounts, path, &Mount::point) != mounts.end();
}

}  // namespace

std::optional<Device> Device::in(const fs::path& folder) {
    const auto number = read_text(folder / "dev");
    const bool partition = read_text(folder / "partition").has_value();
    const auto sequence = read_text(folder / (partition ? "../diskseq" : "diskseq"));
    // A device that goes while it is read leaves these empty.
    if (!number || !sequence || number->empty() || sequence->empty()) {
        return std::nullopt;
    }
    return Device{*number, std::stoull(*sequence)};
}

dev_t Device::id() const {
    return makedev(std::stoul(number), std::stoul(number.substr(number.find(':') + 1)));
}

std::string Device::node() const {
    std::error_code gone;
    return "/dev" / fs::read_symlink(folder(), gone).filename();
}

std::string Device::attribute(const char* name) const {
    return read_text(folder() / name).value_or("");
}

UniqueFd open_device(const Device& device, int flags) {
    UniqueFd file(::open(device.node().c_str(), O_RDONLY | O_CLOEXEC | flags));
    u64 sequence = 0;
    if (::ioctl(checked(file.get(), "open " + device.node()), BLKGETDISKSEQ, &sequence) != 0 ||
        sequence != device.sequence) {
        fail("the volume is gone");
    }
    return file;
}

std::map<Device, FuseVolume> fuse_volumes() {
    std::map<Device, FuseVolume> volumes;
    if (std::ranges::any_of(read_mounts(), is_veracrypt_folder, &Mount::point)) {
        for (const Device& loop : loops_with(is_veracrypt_file)) {
            volumes[loop] = read_fuse_volume(loop.attribute("loop/backing_file"));
        }
    }
    return volumes;
}

Devices devices_in(const fs::path& folder) {
    Devices devices;
    for (const fs::path& entry : list_folder(folder)) {
        devices.merge(device_in(entry));
    }
    return devices;
}

Devices devices_under(const Device& device) {
    if (!device.attribute("partition").empty()) {
        return device_in(device.folder() / "..");
    }
    std::string file = device.attribute("loop/backing_file");
    if (is_veracrypt_file(file)) {
        std::error_code gone;
        file = fs::canonical(read_fuse_volume(file).container, gone);
    }
    if (file.empty()) {
        return devices_in(device.folder() / "slaves");
    }
    const Devices node = file.starts_with("/dev/") ? device_behind_node(file) : Devices();
    return node.empty() ? devices_holding(file, device) : node;
}

Devices devices_over(const Device& device) {
    Devices over = devices_in(device.folder() / "holders");
    const std::string name = fs::path(device.node()).filename();
    for (const fs::path& entry : list_folder(device.folder())) {
        if (entry.filename().string().starts_with(name)) {
            over.merge(device_in(entry));
        }
    }
    return over;
}

Devices with_all_below(const Devices& devices) {
    Devices all;
    for (Devices next = devices; !next.empty();) {
        const Device device = next.extract(next.begin()).value();
        if (all.insert(device).second) {
            next.merge(devices_under(device));
        }
    }
    return all;
}

Devices devices_holding(const std::string& path) { return devices_holding(path, std::nullopt); }

std::string udev_property(const Device& device, const char* name) {
    const std::unique_ptr<udev, decltype(&::udev_unref)> context(::udev_new(), ::udev_unref);
    const std::unique_ptr<udev_device, decltype(&::udev_device_unref)> known(
        ::udev_device_new_from_devnum(context.get(), 'b', device.id()), ::udev_device_unref);
    const char* value = known ? ::udev_device_get_property_value(known.get(), name) : nullptr;
    return value != nullptr ? value : "";
}

Devices devices_at(const std::string& path) {
    if (is_mount_point(path)) {
        return devices_holding(path);
    }
    std::error_code missing;
    const std::string real = fs::canonical(path, missing);
    if (!missing && is_mount_point(real)) {
        return devices_holding(real);
    }
    Devices found = fs::is_regular_file(real, missing)
                        ? loops_with([&](const std::string& file) { return file == real; })
                        : device_behind_node(real);
    for (const auto& [loop, volume] : fuse_volumes()) {
        if (!real.empty() && fs::canonical(volume.container, missing) == real) {
            found.insert(loop);
        }
    }
    return found;
}

std::string file_system_on(const Device& device) {
    const auto mounts = read_mounts();
    const auto mount = std::ranges::find(mounts, device.number, &Mount::number);
    return mount != mounts.end() ? mount->type : "";
}

std::map<std::string, Devices> mounted_devices() {
    std::map<std::string, Devices> mounted;
    for (const Mount& mount : read_mounts()) {
        if (Devices devices = devices_of(mount); !devices.empty()) {
            mounted.emplace(mount.point, std::move(devices));
        }
    }
    return mounted;
}

std::vector<Mount> read_fstab() { return read_table("/etc/fstab"); }

}  // namespace gpucrypt::cli
