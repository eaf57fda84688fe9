// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/identify.h"

#include <fcntl.h>

#include <algorithm>

#include "gpu_worker/module_device.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/queries.h"

namespace gpucrypt::cli {
namespace {

/// loop-AES's modes have several keys, as in aes:64-cbc-lmk, and sectors take turns with them.
u32 keys_of(const Segment& segment) {
    const std::string first = segment.cipher.substr(0, segment.cipher.find('-'));
    const std::size_t colon = first.find(':');
    return colon == std::string::npos || first.starts_with("capi:")
               ? 1
               : std::stoul(first.substr(colon + 1));
}

Query read_watched(const Volume& volume, const Segment& segment) {
    return [&volume, &segment]() -> std::optional<std::string> {
        const Mapping buffer(GPUCRYPT_WATCH_BYTES);
        const u64 wanted = keys_of(segment) > 1 ? GPUCRYPT_WATCH_BYTES : GPUCRYPT_PAGE;
        const UniqueFd file(::open(volume.node().c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC));
        const auto seen = ModuleDevice().watch(buffer.bytes(), [&] {
            checked(::pread(file.get(), buffer.bytes().data(), std::min(wanted, segment.bytes),
                            static_cast<off_t>(segment.offset)),
                    "read a volume");
        });
        return is_still_open(volume) ? std::optional(fmt::format("{}", fmt::join(seen, " ")))
                                     : std::nullopt;
    };
}

/// Without one, the volume cannot be using the module, and need not be read.
bool may_have_unnamed_transform(const Volume& volume, const Transforms& transforms) {
    return std::ranges::any_of(transforms.unnamed, [&](const auto& row) {
        const std::string cipher = row.first.substr(row.first.find('-') + 1);
        return volume.segments.empty() ||
               std::ranges::any_of(volume.segments, [&](const Segment& segment) {
                   return segment.cipher.find(cipher) != std::string::npos;
               });
    });
}

/// Those that need reading and cannot be read get a reason instead.
std::set<std::string> choose_volumes(Snapshot& snapshot, const Inquiry& inquiry) {
    const Transforms& transforms = snapshot.transforms;
    const Volume* changed = find_volume(snapshot.volumes, inquiry.changed);
    const bool settled =
        inquiry.earlier && inquiry.earlier->transforms.unnamed == transforms.unnamed;
    std::set<std::string> chosen;
    for (Volume& volume : snapshot.volumes) {
        const Volume* earlier =
            settled ? find_volume(inquiry.earlier->volumes, volume.name) : nullptr;
        if ((transforms.named.contains(volume.number) && &volume != changed) ||
            !may_have_unnamed_transform(volume, transforms)) {
            continue;
        }
        if (snapshot.protocol != GPUCRYPT_PROTOCOL) {
            volume.why_unknown = "the module is of another release";
        } else if (volume.segments.empty()) {
            volume.why_unknown = "finding out takes root, and dmsetup";
        } else if (volume.suspended) {
            volume.why_unknown = "it is suspended";
        } else if (earlier && !earlier->binding && !earlier->suspended) {
            volume.why_unknown = earlier->why_unknown;
        } else {
            // The volumes below it write to the same pages, so their own must be known too.
            chosen.insert(volume.number);
            chosen.insert(volume.below.begin(), volume.below.end());
        }
    }
    return chosen;
}

std::vector<Sighting> read_volumes(std::vector<Volume>& volumes,
                                   const std::set<std::string>& chosen,
                                   std::chrono::seconds patience) {
    std::vector<Query> queries;
    std::vector<Sighting> sightings;
    for (const Volume& volume : volumes) {
        for (const Segment& segment : volume.segments) {
            if (chosen.contains(volume.number)) {
                queries.push_back(read_watched(volume, segment));
                sightings.push_back({volume.number, {}, keys_of(segment)});
            }
        }
    }
    const auto answers = run_queries(queries, patience);
    for (std::size_t i = 0; i < answers.size(); ++i) {
        for (const std::string& id : split(answers[i].text.value_or(""), ' ')) {
            sightings[i].transforms.push_back(std::stoul(id));
        }
        for (Volume& volume : volumes) {
            const std::string& failed = sightings[i].volume;
            if (!answers[i].text && (volume.number == failed || volume.below.contains(failed))) {
                volume.why_unknown = answers[i].late ? "it did not answer a read in time"
                                                     : "its first sector could not be read";
            }
        }
    }
    std::erase_if(sightings, [&](const Sighting& sighting) {
        return !std::ranges::find(volumes, sighting.volume, &Volume::number)->why_unknown.empty();
    });
    return sightings;
}

void name_transform(u32 transform, const std::string& number, u32 offload) {
    const auto parts = split(number, ':');
    ModuleDevice().name({transform, static_cast<u32>(std::stoul(parts.at(0))),
                         static_cast<u32>(std::stoul(parts.at(1))), offload});
}

}  // namespace

std::map<u32, std::set<std::string>> attribute(const std::vector<Sighting>& sightings,
                                               const std::vector<Volume>& volumes,
                                               const std::map<std::string, Binding>& named) {
    std::map<u32, std::set<std::string>> owners;
    for (const Sighting& sighting : sightings) {
        const Volume& volume = *std::ranges::find(volumes, sighting.volume, &Volume::number);
        std::set<u32> others;
        for (const Sighting& lower : sightings) {
            if (volume.below.contains(lower.volume)) {
                others.insert(lower.transforms.begin(), lower.transforms.end());
            }
        }
        for (const auto& [number, binding] : named) {
            if (number != volume.number) {
                others.insert(binding.transforms.begin(), binding.transforms.end());
            }
        }
        auto own = sighting.transforms;
        std::erase_if(own, [&](u32 id) { return others.contains(id); });
        // A loop device can hide a lower volume. The top one decrypts last.
        for (std::size_t i = own.size() - std::min<std::size_t>(own.size(), sighting.keys);
             i < own.size(); ++i) {
            owners[own[i]].insert(volume.number);
        }
    }
    return owners;
}

void identify_volumes(Snapshot& snapshot, const Inquiry& inquiry) {
    // The table is read after the list, so that it has the transforms of every volume there.
    snapshot.volumes = list_volumes();
    snapshot.transforms = read_transforms();
    if (const auto chosen = choose_volumes(snapshot, inquiry); !chosen.empty()) {
        const auto sightings = read_volumes(snapshot.volumes, chosen, inquiry.patience);
        for (const auto& [transform, owners] :
             attribute(sightings, snapshot.volumes, snapshot.transforms.named)) {
            for (Volume& volume : snapshot.volumes) {
                if (owners.contains(volume.number) && owners.size() > 1) {
                    volume.why_unknown = "a loop device hides which of two volumes uses gpucrypt";
                } else if (owners.contains(volume.number)) {
                    name_transform(transform, volume.number, GPUCRYPT_OFFLOAD_UNSET);
                }
            }
        }
        snapshot.transforms = read_transforms();
    }
    for (Volume& volume : snapshot.volumes) {
        const auto& named = snapshot.transforms.named;
        if (const auto found = named.find(volume.number); found != named.end()) {
            volume.binding = found->second;
            volume.why_unknown.clear();
        }
    }
}

void set_offload(const Volume& volume, u32 offload) {
    if (!volume.binding || !is_still_open(volume)) {
        return;
    }
    for (const u32 transform : volume.binding->transforms) {
        name_transform(transform, volume.number, offload);
    }
}

}  // namespace gpucrypt::cli
