// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/claims.h"

#include <algorithm>

#include "gpu_worker/support/text.h"
#include "tools/cli/lookup.h"
#include "tools/cli/names.h"
#include "tools/cli/run_files.h"
#include "tools/cli/stack.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, number, sequence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claim, name, offload, by_hand, subjects, volumes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claims, all, bad_line, unmatched, awaited)

namespace {

bool is_never(const Claim& claim) { return claim.offload == GPUCRYPT_OFFLOAD_NEVER; }

bool is_star(const Claim& claim) { return claim.name == "*" && !claim.by_hand; }

/// Of two that reach a volume, the higher counts.
auto rank_of(const Claim& claim) {
    return std::tuple(is_never(claim), claim.by_hand, is_tag(claim.name),
                      !claim.name.starts_with('/'));
}

bool has_line_for(const Settings& settings, const Claim& claim) {
    const auto rule = settings.rules.find(claim.name);
    return !claim.by_hand && rule != settings.rules.end() && rule->second == claim.offload;
}

void extend(Claim& claim, const Devices& named) {
    for (Devices* devices : {&claim.subjects, &claim.volumes}) {
        std::erase_if(*devices, [](const Device& device) { return !device.exists(); });
    }
    claim.subjects.merge(subjects_of(named));
    claim.volumes.merge((is_never(claim) ? all_volumes_of : nearest_volumes_of)(claim.subjects));
}

}  // namespace

Claims Claims::load() {
    const auto saved = read_run_file("claims");
    return saved.is_null() ? Claims() : saved.get<Claims>();
}

void Claims::save() const { write_run_file("claims", *this); }

bool Claims::adopt(const Settings& settings, bool afresh) {
    const std::string first_bad = settings.errors.empty() ? "" : settings.errors[0].describe();
    bool changed = std::exchange(bad_line, first_bad) != first_bad;
    changed |= 0 != std::erase_if(all, [&](const Claim& claim) {
                   if (is_never(claim)) {
                       return afresh && bad_line.empty() && !claim.by_hand &&
                              !has_line_for(settings, claim);
                   }
                   return claim.by_hand ? afresh : !has_line_for(settings, claim);
               });
    auto missing = settings.rules;
    for (const Claim& claim : all) {
        if (has_line_for(settings, claim)) {
            missing.erase(claim.name);
        }
    }
    for (const auto& [name, offload] : missing) {
        all.push_back({name, offload});
    }
    return changed || !missing.empty();
}

void Claims::follow(const Settings& settings, const std::vector<Volume>& volumes) {
    unmatched.clear();
    awaited.clear();
    for (Claim& claim : all) {
        if (claim.by_hand || is_star(claim)) {
            extend(claim, {});
        } else if (!is_never(claim)) {
            extend(claim, devices_called(claim.name, volumes));
        } else {
            const Listing listing = look_in_tables(claim.name, volumes);
            extend(claim, listing.devices);
            // Mounting causes no event, so any volume may be the next at a vacant mount point.
            const bool vacant = is_place(claim.name) && !listing.listed && listing.devices.empty();
            if ((claim.subjects.empty() || vacant) && has_line_for(settings, claim) &&
                (!listing.listed || listing.awaited)) {
                (listing.listed ? awaited : unmatched).push_back(claim.name);
            }
        }
    }
    std::erase_if(all, [](const Claim& claim) { return claim.by_hand && claim.subjects.empty(); });
}

void Claims::add_by_hand(Claim claim) {
    extend(claim, {});
    std::erase_if(all, [&](const Claim& old) {
        return old.by_hand && std::ranges::includes(claim.subjects, old.subjects);
    });
    // The latest comes first, since of two with one rank the first counts.
    all.insert(all.begin(), claim);
    if (is_never(claim)) {
        return;
    }
    if (!bad_line.empty()) {
        fail("{}; mend that first", bad_line);
    }
    for (const Device& volume : claim.volumes) {
        const auto own_line = [&](const Claim& other) {
            return !other.by_hand && other.volumes.contains(volume);
        };
        for (const Claim& other : all) {
            if (!is_never(other) || !(other.volumes.contains(volume) ||
                                      (is_star(other) && std::ranges::none_of(all, own_line)))) {
                continue;
            }
            if (other.by_hand) {
                fail("{} stays never, because {} was set to never: set that to default first",
                     printable(claim.name), printable(other.name));
            }
            fail(
                "{} stays never, because {} says '{} never': change that, and run 'gpucrypt apply'",
                printable(claim.name), settings_path, printable(other.name));
        }
    }
}

gpucrypt_offload Claims::offload_of(const Device& volume, bool is_file_system) const {
    const Claim* own = nullptr;
    const Claim* star = nullptr;
    for (const Claim& claim : all) {
        const Claim*& best = is_star(claim) ? star : own;
        if ((is_star(claim) || claim.volumes.contains(volume)) &&
            (best == nullptr || rank_of(claim) > rank_of(*best))) {
            best = &claim;
        }
    }
    const Claim* chosen = own != nullptr ? own : star;
    if (chosen != nullptr && is_never(*chosen)) {
        return GPUCRYPT_OFFLOAD_NEVER;
    }
    const bool in_doubt = !unmatched.empty() || (!awaited.empty() && !is_file_system);
    // `set NAME default` only takes an earlier `set` back.
    const bool has_own =
        own != nullptr && !(own->by_hand && own->offload == GPUCRYPT_OFFLOAD_DEFAULT);
    if (!bad_line.empty() || (!has_own && in_doubt)) {
        return GPUCRYPT_OFFLOAD_UNSET;
    }
    return chosen != nullptr ? chosen->offload : GPUCRYPT_OFFLOAD_DEFAULT;
}

bool Claims::need_hold() const { return !bad_line.empty() || std::ranges::any_of(all, is_never); }

std::vector<std::string> Claims::doubts() const {
    if (!bad_line.empty()) {
        return {"of " + bad_line};
    }
    // Each suggestion looks at every device.
    constexpr std::size_t most_shown = 8;
    std::vector<std::string> causes;
    for (std::size_t i = 0; i < std::min(unmatched.size(), most_shown); ++i) {
        causes.push_back(
            fmt::format("'{} never' in {} matches nothing that is open or in crypttab or fstab{}",
                        printable(unmatched[i]), settings_path, suggest_name(unmatched[i])));
    }
    for (const std::string& name : awaited) {
        causes.push_back(
            fmt::format("'{} never' in {} is not there yet, and may lie on any volume "
                        "that holds more than a file system",
                        printable(name), settings_path));
    }
    return causes;
}

}  // namespace gpucrypt::cli
