// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/stack.h"

#include <algorithm>

namespace gpucrypt::cli {
namespace {

/// VeraCrypt's own program gives its layers no label. SUBDEV is cryptsetup's for an inner one.
bool may_be_layer(const Volume& volume) {
    return volume.kind.empty() || volume.kind == "TCRYPT" || volume.kind == "TCPLAY" ||
           volume.kind == "SUBDEV";
}

/// `side` is "holders" for the layer above, and "slaves" for the one below.
std::optional<Volume> next_layer(const Volume& volume, const std::string& side) {
    const Devices next =
        may_be_layer(volume) ? devices_in(volume.device.folder() / side) : Devices();
    auto layer = next.size() == 1 ? read_volume(*next.begin()) : std::nullopt;
    const bool paired =
        layer && may_be_layer(*layer) &&
        devices_in(layer->device.folder() / (side == "slaves" ? "holders" : "slaves")).size() == 1;
    return paired ? layer : std::nullopt;
}

Devices nearest_above(const Device& device) {
    if (const auto volume = read_volume(device)) {
        return {top_of_cascade(*volume).device};
    }
    if (is_luks(device) || is_fuse_volume(device)) {
        return {device};
    }
    Devices found;
    for (const Device& upper : devices_over(device)) {
        found.merge(nearest_above(upper));
    }
    return found;
}

}  // namespace

bool is_luks(const Device& device) { return device.attribute("dm/uuid").starts_with("CRYPT-LUKS"); }

Volume top_of_cascade(const Volume& volume) {
    const auto upper = next_layer(volume, "holders");
    return upper ? top_of_cascade(*upper) : volume;
}

std::vector<Device> layers_under(const Volume& volume) {
    std::vector<Device> layers;
    for (auto layer = next_layer(volume, "slaves"); layer; layer = next_layer(*layer, "slaves")) {
        layers.push_back(layer->device);
    }
    return layers;
}

Devices subjects_of(const Devices& devices) {
    Devices subjects;
    for (const Device& device : devices) {
        Devices above = nearest_above(device);
        if (above.empty() && !all_volumes_of({device}).empty()) {
            above = {device};
        }
        subjects.merge(above);
    }
    return subjects;
}

Devices all_volumes_of(const Devices& subjects) {
    Devices all = with_all_below(subjects);
    std::erase_if(all, [](const Device& device) { return !read_volume(device); });
    return all;
}

Devices nearest_volumes_of(const Devices& subjects) {
    Devices found;
    Devices seen;
    for (Devices next = subjects; !next.empty();) {
        const Device device = next.extract(next.begin()).value();
        auto layer = read_volume(device);
        if (seen.insert(device).second && !layer) {
            next.merge(devices_under(device));
        }
        for (; layer; layer = next_layer(*layer, "slaves")) {
            found.insert(layer->device);
        }
    }
    return found;
}

}  // namespace gpucrypt::cli
