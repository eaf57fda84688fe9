// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/opened.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/devices/ciphers.h"
#include "tools/cli/devices/stack.h"

namespace gpucrypt::cli {
namespace {

/// Without root, only the module can tell a cipher.
std::string encryption_of(const std::vector<std::size_t>& layers,
                          const std::vector<Volume>& volumes) {
    std::vector<std::string> names;
    for (const std::size_t layer : layers) {
        const Volume& volume = volumes[layer];
        const std::string cipher =
            volume.cipher.empty() && volume.binding ? volume.binding->algorithm : volume.ciphers();
        const Cascade known =
            cipher.find("xts") != std::string::npos ? parse_cascade(cipher) : Cascade();
        names.insert(names.begin(), known.size() == 1 ? name_of_cascade(known) : cipher);
    }
    return std::ranges::count(names, "") != 0 ? "" : fmt::format("{}", fmt::join(names, "-"));
}

std::string container_of(const Device& volume) {
    const Devices below = devices_in(volume.folder() / "slaves");
    if (below.empty()) {
        return "";
    }
    const Device& device = *below.begin();
    if (std::string file = device.attribute("loop/backing_file"); !file.empty()) {
        return file;
    }
    const std::string mapped = unescaped(device.attribute("dm/name"));
    if (mapped.ends_with("_dif")) {
        return container_of(device);
    }
    return mapped.empty() ? device.node() : "/dev/mapper/" + mapped;
}

/// It follows LVM, RAID and partitions down, but not a loop device's file.
void add_mount_point(const std::string& point, const Device& device,
                     const std::map<Device, Opened*>& opened) {
    if (const auto found = opened.find(device); found != opened.end()) {
        auto& points = found->second->mount_points;
        if (std::ranges::count(points, point) == 0) {
            points.push_back(point);
        }
    } else if (device.attribute("loop/backing_file").empty()) {
        for (const Device& lower : devices_under(device)) {
            add_mount_point(point, lower, opened);
        }
    }
}

void add_mount_points(std::vector<Opened>& all) {
    std::map<Device, Opened*> opened;
    for (Opened& one : all) {
        opened[one.device] = &one;
    }
    for (const auto& [point, devices] : mounted_devices()) {
        for (const Device& device : devices) {
            add_mount_point(point, device, opened);
        }
    }
}

}  // namespace

std::string Opened::describe() const {
    constexpr std::size_t most_shown = 3;
    std::vector<std::string> facts = {encryption.empty() ? "a cipher that only root can see"
                                                         : encryption};
    if (!container.empty()) {
        facts.push_back("in " + container);
    }
    if (!mount_points.empty()) {
        const std::size_t shown = std::min(mount_points.size(), most_shown);
        facts.push_back(fmt::format("mounted on {}{}",
                                    fmt::join(std::span(mount_points).first(shown), " and "),
                                    shown < mount_points.size() ? " and more" : ""));
    }
    return printable(fmt::format("{}", fmt::join(facts, ", ")));
}

std::vector<Opened> group_volumes(std::vector<Volume>& volumes) {
    std::map<Device, std::size_t> places;
    for (std::size_t place = 0; place < volumes.size(); ++place) {
        places[volumes[place].device] = place;
    }
    std::vector<Opened> all;
    for (std::size_t place = 0; place < volumes.size(); ++place) {
        const Volume& top = volumes[place];
        if (top_of_cascade(top).device != top.device) {
            continue;
        }
        std::vector<std::size_t> layers = {place};
        for (const Device& inner : layers_under(top)) {
            if (const auto found = places.find(inner); found != places.end()) {
                layers.push_back(found->second);
                volumes[found->second].owner = top.name;
            }
        }
        all.push_back({top.name,
                       top.device,
                       layers,
                       encryption_of(layers, volumes),
                       container_of(volumes[layers.back()].device),
                       {},
                       "",
                       top.io,
                       top.in_flight});
    }
    for (const auto& [loop, fuse] : fuse_volumes()) {
        all.push_back({std::filesystem::path(loop.node()).filename(),
                       loop,
                       {},
                       fuse.encryption,
                       fuse.container,
                       {},
                       fuse.reason()});
        all.back().io = read_io(loop, &all.back().in_flight);
    }
    add_mount_points(all);
    return all;
}

std::vector<Opened> opened_among(const std::vector<Opened>& all, const Devices& subjects) {
    Devices wanted;
    for (const Device& subject : subjects) {
        wanted.merge(is_fuse_volume(subject) ? Devices{subject} : nearest_volumes_of({subject}));
    }
    std::vector<Opened> found;
    std::ranges::copy_if(all, std::back_inserter(found),
                         [&](const Opened& one) { return wanted.contains(one.device); });
    return found;
}

}  // namespace gpucrypt::cli
