// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt set` and `gpucrypt apply`
#include <fstream>

#include "gpu_worker/module_device.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/explanation.h"
#include "tools/cli/identify.h"
#include "tools/cli/settings.h"

namespace gpucrypt::cli {
namespace {

/// Enough for a disk to spin up.
constexpr std::chrono::seconds read_patience{10};

void set_hold(bool hold) {
    std::ofstream file("/sys/class/misc/gpucrypt/hold");
    if (!(file << hold << std::flush)) {
        fail("cannot write /sys/class/misc/gpucrypt/hold: {}", describe_errno());
    }
}

/// cryptsetup's own, for a format or a re-encryption. They hold other volumes' keys.
bool is_temporary(const Volume& volume) {
    return volume.kind == "TEMP" || volume.kind == "SUBDEV" ||
           volume.name.starts_with("temporary-cryptsetup-");
}

/// An inner layer of a cascade opens before the volume whose setting it is to have.
bool is_unfinished_cascade(const Volume& owner) {
    return owner.kind == "TCRYPT" && (owner.name.ends_with("_1") || owner.name.ends_with("_2"));
}

}  // namespace

int set_volume(const std::string& name, const std::string& setting) {
    const auto offload = parse_offload(setting).value();
    const ModuleDevice needs_root;
    Snapshot snapshot = require_snapshot();
    identify_volumes(snapshot, {read_patience, name});
    const Volume& volume = require_volume(snapshot.volumes, name);
    bool served = false;
    for (const Volume& layer : snapshot.volumes) {
        if (&layer != &volume && &owner_of(layer, snapshot.volumes) != &volume) {
            continue;
        }
        if (!layer.why_unknown.empty()) {
            fail("cannot tell which driver {} has: {}", printable(layer.name), layer.why_unknown);
        }
        set_offload(layer, offload);
        served |= layer.binding.has_value();
    }
    if (!served && offload != GPUCRYPT_OFFLOAD_NEVER) {
        fail("{} stays {}", printable(volume.name), explain_volume(volume, snapshot, {}));
    }
    if (snapshot.offload == "never" && offload != GPUCRYPT_OFFLOAD_NEVER) {
        log("this has no effect until the module's own offload is no longer never");
    }
    return exit_ok;
}

int apply_settings(bool only_new, const std::string& changed) {
    const Settings settings = read_settings();
    Snapshot snapshot = require_snapshot();
    // udev and the workers' units call this. The worker itself reports the mismatch, once.
    if (only_new && snapshot.protocol != GPUCRYPT_PROTOCOL) {
        set_hold(settings.need_hold());
        return exit_ok;
    }
    const ModuleDevice needs_root;
    set_hold(settings.need_hold());
    if (!settings.errors.empty()) {
        fail("{}; until that is mended, volumes that open stay on the CPU",
             settings.errors.front().describe());
    }

    identify_volumes(snapshot, {read_patience, changed});
    int status = exit_ok;
    for (const Volume& volume : snapshot.volumes) {
        const Volume& owner = owner_of(volume, snapshot.volumes);
        if (is_temporary(owner) || (only_new && is_unfinished_cascade(owner) &&
                                    find_volume(snapshot.volumes, changed) != &owner)) {
            continue;
        }
        if (!volume.why_unknown.empty()) {
            log("{} has no setting yet: {}", printable(volume.name), volume.why_unknown);
            status = only_new ? exit_ok : exit_failure;
        } else if (volume.binding && (!only_new || volume.binding->offload == "unset")) {
            set_offload(volume, settings.of(owner));
        }
    }
    return status;
}

int check_settings(const std::string& path) {
    const Settings settings = read_settings(path);
    for (const BadLine& error : settings.errors) {
        log_line(error.describe());
    }
    for (const auto& [key, offload] : settings.rules) {
        fmt::print("{} {}\n", key, gpucrypt_offload_name(offload));
    }
    return settings.errors.empty() ? exit_ok : exit_failure;
}

}  // namespace gpucrypt::cli
