// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt set` and `gpucrypt apply`
#include <sys/sysmacros.h>
#include <syslog.h>

#include <algorithm>

#include "gpu_worker/config/names.h"
#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/devices/stack.h"
#include "tools/cli/settings/contents.h"
#include "tools/cli/settings/lookup.h"
#include "tools/cli/settings/saving.h"
#include "tools/cli/settings/state_files.h"
#include "tools/cli/status/bindings.h"
#include "tools/cli/status/explanation.h"
#include "tools/cli/status/holds.h"

namespace gpucrypt::cli {
namespace {

/// Why the volumes are being given their settings.
struct Trigger {
    bool afresh = false;
    /// For an event, the devices that it is about. Other volumes are then left alone if they can
    /// be.
    std::optional<Devices> changed{};
    std::optional<Claim> by_hand{};
    std::string typed{};  ///< A name that may need the volumes' contents to be known.
    std::set<std::string> saved_names{};  ///< Of the lines that `set --save` has written,
    Devices saved_volumes{};              ///< and their volumes.
};

/// udev keeps what a program prints to itself.
void announce(const std::string& text) {
    log_line(text);
    ::openlog("gpucrypt", 0, LOG_DAEMON);
    ::syslog(LOG_NOTICE, "%s", text.c_str());
}

/// The volumes that an event or a setting may have changed.
Devices with_their_layers(const Devices& devices) {
    Devices volumes;
    for (const Volume& volume : read_volumes(devices)) {
        volumes.merge(nearest_volumes_of({volume.device}));
    }
    return volumes;
}

/// `forced`, and the volumes that have no record yet, except temporary ones.
std::vector<Volume> volumes_to_read(const Devices& forced, bool afresh) {
    std::vector<Volume> volumes = list_volumes();
    std::erase_if(volumes, [&](const Volume& volume) {
        return !forced.contains(volume.device) &&
               ((!afresh && read_record(volume.device)) || is_private(volume));
    });
    return volumes;
}

/// Returns the setting that it had, unless it is gone.
auto replace_setting(const Device& volume, gpucrypt_offload offload) {
    return ModuleDevice().set(
        {volume.sequence, major(volume.id()), minor(volume.id()), offload, 0});
}

/// Our own reads must not be what sends a key. So the hold, if it is on, covers them meanwhile.
void read_while_held(const std::vector<Volume>& volumes) {
    Devices devices;
    for (const Volume& volume : volumes) {
        devices.insert(volume.device);
    }
    const auto layers = read_volumes(with_all_below(devices));
    Devices withheld;
    {
        const UniqueFd lock = lock_state_files();
        const Claims claims = Claims::load();
        for (const Volume& layer : layers) {
            const bool allowed = claims.ruling_on(layer.device).offload != GPUCRYPT_OFFLOAD_NEVER;
            const auto had =
                allowed ? replace_setting(layer.device, GPUCRYPT_OFFLOAD_UNSET) : std::nullopt;
            if (had && *had != GPUCRYPT_OFFLOAD_UNSET) {
                withheld.insert(layer.device);
            }
        }
    }
    read_contents(volumes);
    const UniqueFd lock = lock_state_files();
    const Claims claims = Claims::load();
    for (const Device& volume : withheld) {
        replace_setting(volume, claims.ruling_on(volume).offload);
    }
}

/// Nothing that the trigger may be about to forbid is offloaded meanwhile. The reads are made
/// without the lock, so that a stuck disk holds up no other volume.
void read_contents_for(const Trigger& trigger) {
    const Settings settings = read_settings();
    bool needed = is_tag(trigger.typed);
    bool everything = !trigger.changed;
    {
        const UniqueFd lock = lock_state_files();
        Claims claims = Claims::load();
        everything |= claims.adopt(settings, false);
        if (claims.need_hold() ||
            (trigger.by_hand && trigger.by_hand->offload == GPUCRYPT_OFFLOAD_NEVER)) {
            set_hold(true);
        }
    }
    needed |= std::ranges::any_of(settings.rules, [](const auto& rule) {
        return is_tag(rule.first) || (rule.second == GPUCRYPT_OFFLOAD_NEVER && rule.first != "*");
    });
    Devices forced = with_their_layers(trigger.changed.value_or(Devices()));
    if (trigger.by_hand) {
        forced = nearest_volumes_of(trigger.by_hand->subjects);
    }
    if (needed) {
        read_while_held(everything ? volumes_to_read(forced, trigger.afresh)
                                   : read_volumes(forced));
    }
}

void give_setting(const Device& volume, gpucrypt_offload offload) {
    const auto previous = replace_setting(volume, offload);
    const auto word = [](u32 setting) {
        return setting == GPUCRYPT_OFFLOAD_UNSET ? "held" : gpucrypt_offload_name(setting);
    };
    if (!previous || *previous == offload) {
        return;
    }
    const std::string name = printable(unescaped(volume.attribute("dm/name")));
    if (*previous != GPUCRYPT_OFFLOAD_UNSET) {
        announce(fmt::format("{} is now {}, and was {}", name, word(offload), word(*previous)));
    } else if (offload != GPUCRYPT_OFFLOAD_DEFAULT) {
        announce(fmt::format("{} is now {}", name, word(offload)));
    }
}

std::vector<Hold> holds_of(const Claims& claims) {
    std::vector<Hold> holds;
    std::ranges::transform(claims.all, std::back_inserter(holds), &Claim::hold);
    std::erase(holds, Hold::none);
    return holds;
}

/// Returns once the keys that may not be offloaded are erased.
Claims settle(const Trigger& trigger, const std::set<std::string>& known) {
    const UniqueFd lock = lock_state_files();
    const Claims before = Claims::load();
    Claims claims = before;
    claims.forget(trigger.saved_names, trigger.saved_volumes);
    const bool everything = claims.adopt(read_settings(), trigger.afresh) || !trigger.changed;
    auto volumes = everything ? list_volumes() : read_volumes(with_all_below(*trigger.changed));
    claims.follow(volumes, known);
    if (trigger.by_hand) {
        claims.add_by_hand(*trigger.by_hand);
    }
    const bool new_holds = holds_of(claims) != holds_of(before);
    if (new_holds && !everything) {
        volumes = list_volumes();
        claims.follow(volumes, known);
    }

    Devices reached;
    for (const Volume& volume : volumes) {
        reached.insert(volume.device);
    }
    for (const Claims* some : {&before, &std::as_const(claims)}) {
        for (const Claim& claim : some->all) {
            reached.insert(claim.volumes.begin(), claim.volumes.end());
        }
    }
    if (claims.need_hold()) {
        set_hold(true);
    }
    for (const Device& volume : reached) {
        give_setting(volume, claims.ruling_on(volume).offload);
    }
    // This erases, so it comes before anything else that can fail.
    set_hold(claims.need_hold());
    claims.save();
    if (claims.bad_line.empty() && (new_holds || trigger.afresh)) {
        std::ranges::for_each(describe_holds(claims), announce);
    }
    return claims;
}

Claims settle(const Trigger& trigger) {
    const auto known = read_known_names();
    Claims claims = settle(trigger, known);
    if (const auto names = claims.names_of_volumes(); claims.bad_line.empty() && names != known) {
        write_known_names(names);
    }
    return claims;
}

/// A setting other than `never` is an error where it can have no effect.
void require_module_for(const Devices& volumes) {
    Snapshot snapshot = require_snapshot();
    add_volumes(snapshot);
    const Volume* unserved = nullptr;
    for (const Device& device : volumes) {
        const auto found = std::ranges::find(snapshot.volumes, device, &Volume::device);
        const Volume* volume = found != snapshot.volumes.end() ? &*found : nullptr;
        if (volume != nullptr && (volume->binding || !volume->why_unknown.empty()) &&
            why_unforeseeable(*volume).empty()) {
            if (snapshot.offload == "never") {
                log("this has no effect until the module's own offload is no longer never");
            }
            return;
        }
        unserved = volume != nullptr ? volume : unserved;
    }
    if (unserved == nullptr) {
        fail("dm-crypt has no part in this volume");
    }
    fail("{} stays {}", printable(unserved->name), explain_volume(*unserved, snapshot, {}));
}

void set_until_closed(Trigger trigger, const Claim& claim) {
    trigger.by_hand = claim;
    read_contents_for(trigger);
    const bool lifts = claim.offload == GPUCRYPT_OFFLOAD_DEFAULT &&
                       std::ranges::any_of(Claims::load().all, [&](const Claim& old) {
                           return old.by_hand && old.subjects == claim.subjects;
                       });
    if (claim.offload != GPUCRYPT_OFFLOAD_NEVER && !lifts) {
        require_module_for(nearest_volumes_of(claim.subjects));
    }
    settle(trigger);
}

void set_and_save(const std::vector<Opened>& opened, const std::vector<Volume>& volumes,
                  gpucrypt_offload offload) {
    Trigger trigger;
    trigger.saved_names = save_setting(opened, volumes, offload);
    for (const Opened& one : opened) {
        trigger.saved_volumes.insert(one.device);
    }
    read_contents_for(trigger);
    settle(trigger);
}

}  // namespace

int set_volume(const std::string& name, const std::string& setting, bool save) {
    const ModuleDevice needs_root;
    const gpucrypt_offload offload = parse_offload(setting).value();
    const Trigger trigger{.typed = normal_name_or_none(name)};
    if (is_tag(trigger.typed)) {
        read_contents_for(trigger);
    }
    std::vector<Volume> volumes = list_volumes();
    const Match found = require_subjects(name, volumes);
    const bool is_plain =
        !save && !found.by_file && std::ranges::none_of(found.devices, is_fuse_volume);
    const auto opened =
        is_plain ? std::vector<Opened>() : require_opened(name, group_volumes(volumes), volumes);
    for (const Opened& one : opened) {
        if (one.layers.empty() && offload < GPUCRYPT_OFFLOAD_NEVER) {
            fail("{} stays on the CPU, because {}", printable(one.name), one.why_fuse);
        }
        if (one.layers.empty() && one.container.empty()) {
            fail("VeraCrypt does not say where {}'s container is: name the volume that holds it",
                 printable(one.name));
        }
    }
    if (save) {
        set_and_save(opened, volumes, offload);
    } else {
        set_until_closed(trigger, {name, offload, true, found.devices, {}, found.kind});
    }
    for (const Opened& one : opened) {
        log("that is {}: {}", printable(one.name), one.describe());
    }
    return exit_ok;
}

int apply_settings(bool only_new, const std::optional<std::string>& changed) {
    // udev and the workers' units call this. The worker itself reports the mismatch, once.
    const auto protocol = read_text("/sys/class/misc/gpucrypt/protocol");
    if (only_new && protocol && std::stoul(*protocol) != GPUCRYPT_PROTOCOL) {
        hold_if_needed();
        return exit_ok;
    }
    const ModuleDevice needs_root;
    Trigger trigger{.afresh = !only_new};
    if (changed) {
        trigger.changed = devices_called(normal_name_or_none(*changed), {});
    }
    read_contents_for(trigger);
    if (const Claims claims = settle(trigger); !claims.bad_line.empty()) {
        fail("{}; until that is mended, every volume stays on the CPU", claims.bad_line);
    }
    if (!only_new) {
        std::ranges::for_each(describe_unmatched(read_settings(), list_volumes()), log_line);
    }
    return exit_ok;
}

int check_settings(const std::string& path) {
    const Settings settings = read_settings(path);
    for (const BadLine& error : settings.errors) {
        log_line(error.describe());
    }
    for (const auto& [key, offload] : settings.rules) {
        fmt::print("{} {}\n", key, gpucrypt_offload_name(offload));
    }
    std::ranges::for_each(describe_unmatched(settings, list_volumes()), log_line);
    return settings.errors.empty() ? exit_ok : exit_failure;
}

}  // namespace gpucrypt::cli
