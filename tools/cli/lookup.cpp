// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/lookup.h"

#include <blkid/blkid.h>

#include <algorithm>
#include <array>
#include <climits>

#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/identify.h"
#include "tools/cli/names.h"
#include "tools/cli/stack.h"

namespace gpucrypt::cli {
namespace {

/// As udev spells it.
std::string link_for(const std::string& tag) {
    const std::string kind = lower_case(tag.substr(0, tag.find('=')));
    std::string value = tag.substr(kind.size() + 1);
    if (kind == "uuid" && value.size() == 32) {
        for (const int dash : {20, 16, 12, 8}) {
            value.insert(dash, "-");
        }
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

/// The first two words of each line, as normal names.
std::vector<std::array<std::string, 2>> read_pairs(const char* table) {
    std::vector<std::array<std::string, 2>> pairs;
    for (const auto& row : read_rows(table)) {
        if (row.size() > 1) {
            pairs.push_back({normal_name_or_none(row[0]), normal_name_or_none(row[1])});
        }
    }
    return pairs;
}

bool same_name(const std::string& one, const std::string& other) {
    const std::string mapped = mapper_name_in(one);
    return !one.empty() && (one == other || (!mapped.empty() && mapped == mapper_name_in(other)));
}

/// The mount point of the file system that holds a file, or will once fstab is followed.
std::string home_of(const std::string& file, const std::set<std::string>& passed_over) {
    std::vector<std::string> points = mount_points();
    for (const auto& pair : read_pairs("/etc/fstab")) {
        points.push_back(pair[1]);
    }
    std::error_code missing;
    std::filesystem::path folder = std::filesystem::weakly_canonical(file, missing);
    for (folder = missing ? file : folder.string(); folder.has_relative_path();) {
        folder = folder.parent_path();
        if (std::ranges::count(points, folder.string()) != 0 && !passed_over.contains(folder)) {
            return folder;
        }
    }
    return "";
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

Listing look_in_tables(const std::string& name, const std::vector<Volume>& volumes,
                       std::set<std::string> seen) {
    Listing listing;
    std::vector<std::string> names = {name};
    for (const auto& [source, point] : read_pairs("/etc/fstab")) {
        if (same_name(source, name) || point == name) {
            listing.listed = listing.awaited = true;
            names.push_back(source);
        }
    }
    std::vector<std::string> files;
    for (const std::string& one : names) {
        listing.devices.merge(devices_called(one, volumes));
        std::error_code missing;
        if (is_place(one) && listing.devices.empty() &&
            std::filesystem::is_regular_file(one, missing)) {
            files.push_back(one);
        }
    }
    // A partition that is not open may have another name in crypttab.
    const Devices closed = subjects_of(listing.devices).empty() ? listing.devices : Devices();
    for (const auto& [volume, source] : read_pairs("/etc/crypttab")) {
        const bool by_name = std::ranges::any_of(names, [&, v = volume, s = source](auto& one) {
            return same_name(v, one) || same_name(s, one);
        });
        Devices under = by_name || !closed.empty() ? devices_called(source, volumes) : Devices();
        if (by_name || std::ranges::find_first_of(under, closed) != under.end()) {
            listing.listed = true;
            listing.awaited = !mapper_name_in(source).empty();
            listing.devices.merge(under);
            listing.devices.merge(devices_called(volume, volumes));
            files.push_back(source);
        }
    }
    listing.awaited &= listing.devices.empty();
    // A closed container has no device, but what holds it is covered all the same.
    seen.insert(name);
    for (const std::string& file : files) {
        if (const std::string home = is_place(file) ? home_of(file, seen) : ""; !home.empty()) {
            Listing holder = look_in_tables(home, volumes, seen);
            listing.devices.merge(holder.devices);
            listing.awaited |= holder.awaited;
        }
    }
    return listing;
}

std::string suggest_name(const std::string& name) {
    std::vector<std::string> names = mount_points();
    for (const Device& device : devices_in("/sys/class/block")) {
        const std::string mapped = unescaped(device.attribute("dm/name"));
        names.push_back(mapped.empty() ? device.node() : mapped);
        if (const auto volume = read_volume(device)) {
            const auto record = read_record(device).value_or(Record());
            names.insert(names.end(), record.tags.begin(), record.tags.end());
            names.push_back("UUID=" + volume->uuid);
        }
    }
    for (const char* table : {"/etc/crypttab", "/etc/fstab"}) {
        for (const auto& pair : read_pairs(table)) {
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

Devices require_subjects(const std::string& typed, const std::vector<Volume>& volumes) {
    const std::string name = normal_name_or_none(typed);
    Devices subjects = subjects_of(devices_called(name, volumes));
    if (subjects.empty() && !typed.empty()) {
        // The name of a volume may have any characters, and a path may be relative.
        subjects = subjects_of(mapped_device(typed));
        subjects.merge(subjects_of(devices_at(std::filesystem::absolute(typed))));
    }
    if (subjects.empty()) {
        const std::string hint = name.empty() ? "" : suggest_name(name);
        fail("'{}' is no open dm-crypt volume, and is not stored on one{}", printable(typed),
             hint.empty() ? ": 'gpucrypt status' lists them" : hint);
    }
    return subjects;
}

}  // namespace gpucrypt::cli
