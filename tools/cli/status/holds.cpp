// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/holds.h"

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

/// Each suggestion looks at every device.
constexpr std::size_t most_shown = 8;

std::string why_it_holds(const Claim& claim) {
    if (claim.kind == Kind::contents && claim.hold != Hold::all) {
        return claim.describe() + " can come to cover any volume";
    }
    return fmt::format("{} matches nothing{}{}", claim.describe(),
                       claim.hold == Hold::all
                           ? " and is not in fstab: name the volume or its container instead"
                           : "",
                       suggest_name(claim.name));
}

}  // namespace

std::vector<std::string> describe_holds(const Claims& claims) {
    if (!claims.bad_line.empty()) {
        return {"No volume is offloaded, because of " + claims.bad_line};
    }
    std::vector<std::string> holds;
    for (const Claim& claim : claims.all) {
        if (claim.hold != Hold::none && holds.size() < most_shown) {
            holds.push_back(fmt::format("{} offloaded, because {}",
                                        claim.hold == Hold::all
                                            ? "No volume is"
                                            : "Only volumes with a line of their own are",
                                        why_it_holds(claim)));
        }
    }
    return holds;
}

void add_holds(Snapshot& snapshot, const Claims& claims) {
    snapshot.holds = describe_holds(claims);
    std::map<const Claim*, std::string> reasons = {{nullptr, "of " + claims.bad_line}};
    for (Volume& volume : snapshot.volumes) {
        const auto [offload, by] = claims.ruling_on(volume.device);
        if (offload == GPUCRYPT_OFFLOAD_NEVER) {
            volume.kept_by = by->describe();
        } else if (offload == GPUCRYPT_OFFLOAD_UNSET) {
            volume.held_because =
                reasons.contains(by) ? reasons[by] : reasons[by] = why_it_holds(*by);
        }
    }
}

std::vector<std::string> describe_overrides(const Claims& claims) {
    std::vector<std::string> overrides;
    for (const Claim& claim : claims.all) {
        for (const Device& volume : claim.by_hand ? Devices() : claim.volumes) {
            const auto [offload, by] = claims.ruling_on(volume);
            if (offload != claim.offload && by != nullptr) {
                overrides.push_back(fmt::format("For {}, {} is overridden by {}.",
                                                printable(unescaped(volume.attribute("dm/name"))),
                                                claim.describe(), by->describe()));
                break;
            }
        }
    }
    return overrides;
}

std::vector<std::string> describe_unmatched(const Settings& settings,
                                            const std::vector<Volume>& volumes) {
    std::vector<std::string> sentences;
    for (const auto& [name, offload] : settings.rules) {
        // A `never` that matches nothing holds other volumes, and is reported for that.
        if (name == "*" || offload == GPUCRYPT_OFFLOAD_NEVER || is_slot(name) ||
            sentences.size() == most_shown) {
            continue;
        }
        const Match found = match(name, volumes);
        if (found.devices.empty() && found.kind != Kind::volume && !found.in_fstab) {
            const Claim line{.name = name, .offload = offload, .line = settings.lines.at(name)};
            sentences.push_back(line.describe() + " matches nothing" +
                                (found.kind == Kind::contents
                                     ? ": here a folder counts only while it is a mount point"
                                     : suggest_name(name)));
        }
    }
    return sentences;
}

}  // namespace gpucrypt::cli
