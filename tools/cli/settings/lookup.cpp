// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/settings/lookup.h"

#include <blkid/blkid.h>

#include <algorithm>
#include <array>
#include <climits>

#include "gpu_worker/config/config_lines.h"
#include "gpu_worker/config/names.h"
#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/devices/ciphers.h"
#include "tools/cli/devices/stack.h"
#include "tools/cli/settings/contents.h"

namespace gpucrypt::cli {
namespace {

/// As udev spells it.
std::string link_for(const std::string& tag) {
    const std::string kind = lower_case(tag.substr(0, tag.find('=')));
    std::string value = tag.substr(kind.size() + 1);
    if (kind == "uuid" && value.size() == 32) {
        value = dashed_uuid(value);
    } else if (kind == "uuid") {
        std::ranges::transform(value, value.begin(), [](u8 c) { return std::toupper(c); });
        value.insert(4, value.size() == 8 ? "-" : "");
    }
    std::array<char, PATH_MAX> encoded{};
    ::blkid_encode_string(value.c_str(), encoded.data(), encoded.size() - 1);
    return fmt::format("/dev/disk/by-{}/{}", kind, encoded.data());
}

bool answers_to(const Volume& volume, const std::string& name) {
    constexpr std::string_view by_label = "/dev/disk/by-id/dm-uuid-";
    if (name.starts_with(by_label)) {
        return name.substr(by_label.size()) == unescaped(volume.device.attribute("dm/uuid"));
    }
    const auto record = is_tag(name) ? read_record(volume.device) : std::nullopt;
    return name == volume.name || name == "UUID=" + volume.uuid ||
           (record && std::ranges::count(record->tags, name) != 0);
}

using Pairs = std::vector<std::array<std::string, 2>>;

/// Each line's source and mount point, as normal names.
Pairs fstab_pairs() {
    Pairs pairs;
    for (const Mount& mount : read_fstab()) {
        pairs.push_back({normal_name_or_none(mount.source), normal_name_or_none(mount.point)});
    }
    return pairs;
}

/// Each line's volume and source, likewise.
Pairs crypttab_pairs() {
    Pairs pairs;
    for (Line& line : lines_of(read_text("/etc/crypttab").value_or(""))) {
        std::ranges::replace(line.text, '\t', ' ');
        if (const auto words = split(line.text, ' '); words.size() > 1) {
            pairs.push_back({normal_name_or_none(unescaped(words[0])),
                             normal_name_or_none(unescaped(words[1]))});
        }
    }
    return pairs;
}

bool same_name(const std::string& one, const std::string& other) {
    const std::string mapped = mapper_name_in(one);
    return !one.empty() && (one == other || (!mapped.empty() && mapped == mapper_name_in(other)));
}

/// As far as what is there now can tell. `devices` are those that the name stands for.
Kind kind_of(const std::string& name, const Devices& devices) {
    std::error_code missing;
    if (is_place(name) && !devices.empty() && mounted_devices().contains(name)) {
        return Kind::contents;  // Asking its file system may hang.
    }
    if (name.starts_with('/') && std::filesystem::is_directory(name, missing)) {
        return Kind::contents;
    }
    if (devices.empty()) {
        return name.starts_with('/') && std::filesystem::is_regular_file(name, missing)
                   ? Kind::volume
                   : Kind::unknown;
    }
    const auto has_the_header = [&](const Device& device) {
        return udev_property(device, "ID_FS_USAGE") == "crypto" ||
               std::ranges::any_of(read_volumes(subjects_of({device})),
                                   [&](const Volume& open) { return name == "UUID=" + open.uuid; });
    };
    const auto is_fixed = [](const Device& device) {
        return read_volume(device) || is_luks(device) ||
               (list_folder(device.folder() / "slaves").empty() &&
                list_folder(device.folder() / "../slaves").empty());
    };
    const bool by_contents = is_tag(name) && may_name_contents(name);
    return (by_contents ? std::ranges::all_of(devices, has_the_header)
                        : std::ranges::all_of(devices, is_fixed))
               ? Kind::volume
               : Kind::contents;
}

Devices volumes_holding(const std::string& path) {
    std::error_code missing;
    const std::string real = std::filesystem::canonical(path, missing);
    Devices volumes;
    for (const Device& device : missing ? Devices() : devices_holding(real)) {
        volumes.merge(is_fuse_volume(device) ? Devices{device}
                                             : subjects_of(nearest_volumes_of({device})));
    }
    return volumes;
}

}  // namespace

Devices devices_called(const std::string& name, const std::vector<Volume>& volumes) {
    const std::string mapped = mapper_name_in(name);
    Devices found = mapped.empty() ? Devices() : mapped_device(mapped);
    if (found.empty() && !name.empty()) {
        found = devices_at(is_tag(name) ? link_for(name) : name[0] == '/' ? name : "/dev/" + name);
    }
    for (const Volume& volume : volumes) {
        if (answers_to(volume, name)) {
            found.insert(volume.device);
        }
    }
    return found;
}

Match match(const std::string& name, const std::vector<Volume>& volumes) {
    Match found{devices_called(name, volumes)};
    found.kind = kind_of(name, found.devices);
    std::set<std::string> names = {name};
    for (const auto& [source, point] : fstab_pairs()) {
        if (same_name(source, name) || point == name) {
            found.in_fstab = true;
            names.insert(source);
        }
    }
    for (const auto& [volume, source] : crypttab_pairs()) {
        const auto on_line = [&, v = volume, s = source](const std::string& one) {
            return same_name(v, one) || same_name(s, one);
        };
        if (found.kind == Kind::unknown && on_line(name)) {
            found.kind = Kind::volume;
        }
        if (std::ranges::any_of(names, on_line)) {
            names.insert({volume, source});
        }
    }
    for (const std::string& one : names) {
        Devices devices = one == name ? found.devices : devices_called(one, volumes);
        if (devices.empty() && is_place(one) && kind_of(one, {}) == Kind::volume) {
            std::error_code gone;
            devices = devices_holding(std::filesystem::canonical(one, gone));
        }
        found.devices.merge(devices);
    }
    return found;
}

std::string suggest_name(const std::string& name) {
    std::vector<std::string> names;
    for (const auto& [point, devices] : mounted_devices()) {
        names.push_back(point);
    }
    for (const Device& device : devices_in("/sys/class/block")) {
        const std::string mapped = unescaped(device.attribute("dm/name"));
        names.push_back(mapped.empty() ? device.node() : mapped);
        names.push_back(device.attribute("loop/backing_file"));
        if (const auto volume = read_volume(device)) {
            const auto record = read_record(device).value_or(Record());
            names.insert(names.end(), record.tags.begin(), record.tags.end());
            names.push_back("UUID=" + volume->uuid);
        }
    }
    for (const Pairs& table : {crypttab_pairs(), fstab_pairs()}) {
        for (const auto& pair : table) {
            names.insert(names.end(), pair.begin(), pair.end());
        }
    }
    std::erase_if(names, [&](const std::string& one) { return one.empty() || one == name; });
    // Such as vg-root or cryptroot for root.
    const auto longer = std::ranges::find_if(
        names, [&](const std::string& one) { return one.find(name) != std::string::npos; });
    const std::string nearest =
        nearest_word(name, names).value_or(longer != names.end() ? *longer : "");
    return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", printable(nearest));
}

Match require_subjects(const std::string& typed, const std::vector<Volume>& volumes) {
    const std::string name = normal_name_or_none(typed);
    Devices devices = devices_called(name, volumes);
    std::string reading = name;
    if (subjects_of(devices).empty() && !typed.empty()) {
        // The name of a volume may have any characters, and a path may be relative.
        devices = mapped_device(typed);
        reading = devices.empty() ? std::filesystem::absolute(typed).string() : "";
        devices = devices.empty() ? devices_at(reading) : devices;
    }
    if (const Devices subjects = subjects_of(devices); !subjects.empty()) {
        return {subjects, kind_of(reading, devices)};
    }
    if (const Devices subjects = volumes_holding(typed); !subjects.empty()) {
        return {subjects, Kind::volume, false, true};
    }
    if (typed.starts_with('~')) {
        normal_name(typed);
    }
    const std::string hint = name.empty() ? "" : suggest_name(name);
    fail("'{}' is no open dm-crypt volume, and is not stored on one{}", printable(typed),
         hint.empty() ? ": 'gpucrypt status' lists them" : hint);
}

std::vector<Opened> require_opened(const std::string& typed, const std::vector<Opened>& opened,
                                   const std::vector<Volume>& volumes) {
    auto found = opened_among(opened, require_subjects(typed, volumes).devices);
    if (found.empty()) {
        fail("dm-crypt has no part in {}", printable(typed));
    }
    return found;
}

bool names_a_cipher(const std::string& typed, const std::vector<Volume>& volumes) {
    return !parse_cascade(typed).empty() && std::ranges::count(volumes, typed, &Volume::name) == 0;
}

}  // namespace gpucrypt::cli
