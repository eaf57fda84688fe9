// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/settings/claims.h"

#include <algorithm>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/devices/stack.h"
#include "tools/cli/settings/state_files.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Device, number, sequence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Claim, name, offload, by_hand, subjects, volumes,
                                                kind, hold, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Claims, all, bad_line)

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

/// Contents can come to lie on any volume. If they are nowhere, nothing says which volume is not
/// meant. A name that has never matched may be theirs, or a volume's with a typing mistake.
Hold hold_for(const Claim& claim, const Match& found) {
    if (claim.kind == Kind::volume) {
        return Hold::none;
    }
    const bool present =
        !found.devices.empty() || (!is_place(claim.name) && !claim.subjects.empty());
    const bool contents = claim.kind == Kind::contents || may_name_contents(claim.name);
    return contents && !present && !found.in_fstab ? Hold::all : Hold::without_a_line;
}

}  // namespace

std::string Claim::describe() const {
    const std::string words = fmt::format("{} {}", printable(name), gpucrypt_offload_name(offload));
    return by_hand ? fmt::format("'gpucrypt set {}'", words)
                   : fmt::format("'{}' ({}, line {})", words, settings_path, line);
}

Claims Claims::load() {
    const auto saved = read_state_file("claims");
    return saved.is_null() ? Claims() : saved.get<Claims>();
}

void Claims::save() const { write_state_file("claims", *this); }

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
    for (Claim& claim : all) {
        if (has_line_for(settings, claim)) {
            claim.line = settings.lines.at(claim.name);
            missing.erase(claim.name);
        }
    }
    for (const auto& [name, offload] : missing) {
        all.push_back({.name = name, .offload = offload, .line = settings.lines.at(name)});
    }
    return changed || !missing.empty();
}

void Claims::forget(const std::set<std::string>& names, const Devices& subjects) {
    std::erase_if(all, [&](const Claim& claim) {
        return claim.by_hand ? std::ranges::includes(subjects, claim.subjects)
                             : names.contains(claim.name);
    });
}

void Claims::follow(const std::vector<Volume>& volumes, const std::set<std::string>& known) {
    for (Claim& claim : all) {
        if (claim.by_hand || is_star(claim)) {
            extend(claim, {});
        } else if (!is_never(claim)) {
            extend(claim, devices_called(claim.name, volumes));
        } else {
            const Match found = match(claim.name, volumes);
            extend(claim, found.devices);
            if (found.kind != Kind::unknown) {
                claim.kind = found.kind;
            } else if (claim.kind == Kind::unknown && known.contains(claim.name)) {
                claim.kind = Kind::volume;
            }
            claim.hold = hold_for(claim, found);
        }
    }
    std::erase_if(all, [](const Claim& claim) { return claim.by_hand && claim.subjects.empty(); });
}

std::set<std::string> Claims::names_of_volumes() const {
    std::set<std::string> names;
    for (const Claim& claim : all) {
        if (!claim.by_hand && claim.kind == Kind::volume) {
            names.insert(claim.name);
        }
    }
    return names;
}

void Claims::add_by_hand(Claim claim) {
    extend(claim, {});
    claim.hold = is_never(claim) && claim.kind != Kind::volume ? Hold::without_a_line : Hold::none;
    forget({}, claim.subjects);
    // The latest comes first, since of two with one rank the first counts.
    all.insert(all.begin(), claim);
    if (is_never(claim)) {
        return;
    }
    if (!bad_line.empty()) {
        fail("{}; mend that first", bad_line);
    }
    for (const Device& volume : claim.volumes) {
        const auto [offload, by] = ruling_on(volume);
        if (offload == GPUCRYPT_OFFLOAD_NEVER ||
            (offload == GPUCRYPT_OFFLOAD_UNSET && claim.offload != GPUCRYPT_OFFLOAD_DEFAULT)) {
            fail("{} stays on the CPU, because of {}: {}", printable(claim.name), by->describe(),
                 by->by_hand ? "set that to default first"
                             : "change that, and run 'gpucrypt apply'");
        }
    }
}

Ruling Claims::ruling_on(const Device& volume) const {
    const Claim* own = nullptr;
    const Claim* star = nullptr;
    const Claim* holder = nullptr;
    bool in_the_file = false;
    for (const Claim& claim : all) {
        const bool reaches = claim.volumes.contains(volume);
        own = reaches && (own == nullptr || rank_of(claim) > rank_of(*own)) ? &claim : own;
        in_the_file |= reaches && !claim.by_hand;
        star = is_star(claim) ? &claim : star;
        holder = claim.hold > (holder != nullptr ? holder->hold : Hold::none) ? &claim : holder;
    }
    // `set` overrides `*`, but for `* never`.
    if (star != nullptr &&
        (own == nullptr || (is_never(*star) && !in_the_file && !is_never(*own)))) {
        own = star;
    }
    if (own != nullptr && is_never(*own)) {
        return {GPUCRYPT_OFFLOAD_NEVER, own};
    }
    // `set NAME default` only takes an earlier `set` back.
    const bool has_a_line =
        in_the_file || (own != nullptr && own->by_hand && own->offload != GPUCRYPT_OFFLOAD_DEFAULT);
    if (!bad_line.empty()) {
        return {GPUCRYPT_OFFLOAD_UNSET};
    }
    if (holder != nullptr && (holder->hold == Hold::all || !has_a_line)) {
        return {GPUCRYPT_OFFLOAD_UNSET, holder};
    }
    return {own != nullptr ? own->offload : GPUCRYPT_OFFLOAD_DEFAULT, own};
}

bool Claims::need_hold() const { return !bad_line.empty() || std::ranges::any_of(all, is_never); }

}  // namespace gpucrypt::cli
