// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/identify.h"

#include <blkid/blkid.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "gpu_worker/module_device.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/names.h"
#include "tools/cli/queries.h"
#include "tools/cli/run_files.h"
#include "tools/cli/stack.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, sequence, uses_module, why_unknown, probed, tags)

namespace {

/// loop-AES's modes have several keys, as in aes:64-cbc-lmk, and sectors take turns with them.
u32 keys_of(const Segment& segment) {
    const std::string first = segment.cipher.substr(0, segment.cipher.find('-'));
    const std::size_t colon = first.find(':');
    return colon == std::string::npos || first.starts_with("capi:")
               ? 1
               : std::stoul(first.substr(colon + 1));
}

/// While it is open, its device number cannot go to another volume.
UniqueFd open_volume(const Device& device, int flags) {
    UniqueFd file(::open(device.node().c_str(), O_RDONLY | O_CLOEXEC | flags));
    u64 sequence = 0;
    if (::ioctl(file.get(), BLKGETDISKSEQ, &sequence) != 0 || sequence != device.sequence) {
        fail("the volume is gone");
    }
    return file;
}

/// Returns the transforms that decrypt the starts of these segments, the lowest first. They stay
/// on the CPU during `then`.
std::vector<u32> read_watched(
    const UniqueFd& file, const std::vector<Segment>& segments,
    const std::function<void()>& then = [] {}) {
    const Mapping buffer(GPUCRYPT_WATCH_BYTES);
    return ModuleDevice().watch(buffer.bytes(), [&] {
        for (const Segment& segment : segments) {
            const u64 wanted = keys_of(segment) > 1 ? GPUCRYPT_WATCH_BYTES : GPUCRYPT_PAGE;
            checked(::pread(file.get(), buffer.bytes().data(), std::min(wanted, segment.bytes),
                            static_cast<off_t>(segment.offset)),
                    "read a volume");
        }
        then();
    });
}

/// The volumes below write to the same pages, so what they have is taken away. They are read
/// afterwards: if one is refreshed in between, what is left over has been retired.
bool name_transforms(const Volume& volume, const UniqueFd& file) {
    std::vector<std::vector<u32>> seen;
    for (const Segment& segment : volume.segments) {
        seen.push_back(read_watched(file, {segment}));
    }
    std::set<u32> others;
    for (const Volume& lower : read_volumes(with_all_below(devices_under(volume.device)))) {
        if (lower.segments.empty()) {
            fail("a table cannot be read");
        }
        std::ranges::copy(read_watched(open_volume(lower.device, O_DIRECT), lower.segments),
                          std::inserter(others, others.end()));
    }
    bool named = false;
    for (std::size_t i = 0; i < seen.size(); ++i) {
        auto& own = seen[i];
        std::erase_if(own, [&](u32 id) { return others.contains(id); });
        own.erase(own.begin(),
                  own.end() - std::min<int>(std::ssize(own), keys_of(volume.segments[i])));
        for (const u32 transform : own) {
            named |= ModuleDevice().name({volume.device.sequence, transform,
                                          major(volume.device.id()), minor(volume.device.id()), 0});
        }
    }
    return named;
}

void probe_contents(const Device& device, Record& record) {
    const UniqueFd file = open_volume(device, 0);
    const std::unique_ptr<std::remove_pointer_t<blkid_probe>, decltype(&::blkid_free_probe)> probe(
        ::blkid_new_probe(), ::blkid_free_probe);
    const auto value = [&](const char* name) {
        const char* found = "";
        ::blkid_probe_lookup_value(probe.get(), name, &found, nullptr);
        return std::string(found);
    };
    record.probed = true;
    if (!probe || ::blkid_probe_set_device(probe.get(), file.get(), 0, 0) != 0) {
        return;
    }
    if (::blkid_do_safeprobe(probe.get()) == 0) {
        for (const char* tag : {"UUID", "LABEL"}) {
            record.tags.push_back(normal_name_or_none(fmt::format("{}={}", tag, value(tag))));
        }
    }
}

/// A volume with no record is only read again. So a failure must not keep it from its setting.
void save(const Device& volume, const Record& record) {
    try {
        write_run_file(volume.number, record);
    } catch (const std::runtime_error& error) {
        log_line(error.what());
    }
}

bool udev_runs() { return std::filesystem::exists("/run/udev/control"); }

/// Until udev has seen a device, its flags are not known. Its event is still to come then.
bool udev_keeps_private(const Device& device) {
    return udev_property(device, "DM_UDEV_DISABLE_OTHER_RULES_FLAG") == "1" ||
           udev_property(device, "DM_UDEV_PRIMARY_SOURCE_FLAG") != "1";
}

std::string why_not_identified(const Volume& volume, const Snapshot& snapshot) {
    if (snapshot.protocol != GPUCRYPT_PROTOCOL) {
        return "the module is of another release";
    }
    const auto record = read_record(volume.device);
    if (record && !record->why_unknown.empty()) {
        return record->why_unknown;
    }
    // Without udev, nobody would have noticed a refresh since.
    if (record && !record->uses_module && udev_runs()) {
        return "";
    }
    return volume.suspended     ? "it is suspended"
           : is_private(volume) ? "it is private to the program that made it"
           : udev_runs()        ? "'gpucrypt apply' has not run for it"
                                : "there is no udev to do that; run 'gpucrypt apply'";
}

}  // namespace

std::optional<Record> read_record(const Device& volume) {
    const auto saved = read_run_file(volume.number);
    return !saved.is_null() && saved.at("sequence") == volume.sequence
               ? std::optional(saved.get<Record>())
               : std::nullopt;
}

void record_as_foreign(const Volume& volume) {
    save(volume.device, Record{volume.device.sequence});
}

void identify(const std::vector<Volume>& volumes, bool probe) {
    std::vector<Device> asked;
    std::vector<Query> queries;
    for (const Volume& volume : volumes) {
        if (volume.suspended) {
            continue;
        }
        asked.push_back(volume.device);
        queries.emplace_back([&volume, probe] {
            const UniqueFd file = open_volume(volume.device, O_DIRECT);
            Record record{volume.device.sequence, name_transforms(volume, file)};
            if (probe) {
                read_watched(file, volume.segments, [&] { probe_contents(volume.device, record); });
            }
            save(volume.device, record);
            return "";
        });
    }
    const auto answers = run_queries(queries, spin_up_patience);
    for (std::size_t i = 0; i < answers.size(); ++i) {
        if (!answers[i].text && asked[i].exists()) {
            const char* why = answers[i].late ? "it did not answer a read in time"
                                              : "its first sector could not be read";
            save(asked[i], Record{asked[i].sequence, false, why, true});
        }
    }
}

bool may_have_unnamed_transform(const Volume& volume, const Transforms& transforms) {
    return std::ranges::any_of(transforms.unnamed, [&](const auto& row) {
        const std::string cipher = row.first.substr(row.first.find('-') + 1);
        return volume.cipher.empty() || volume.ciphers().find(cipher) != std::string::npos;
    });
}

bool is_private(const Volume& volume) {
    const Volume top = top_of_cascade(volume);
    // cryptsetup's own, for a format or a re-encryption. They hold other volumes' keys.
    return top.kind == "TEMP" || top.kind == "SUBDEV" ||
           top.name.starts_with("temporary-cryptsetup-") ||
           (udev_runs() && udev_keeps_private(top.device));
}

void add_volumes(Snapshot& snapshot) {
    // The table is read after the list, so that it has the transforms of every volume there.
    snapshot.volumes = list_volumes();
    snapshot.transforms = read_transforms();
    for (Volume& volume : snapshot.volumes) {
        const auto& named = snapshot.transforms.named;
        if (const auto found = named.find(volume.device.number); found != named.end()) {
            volume.binding = found->second;
        } else if (may_have_unnamed_transform(volume, snapshot.transforms)) {
            volume.why_unknown = why_not_identified(volume, snapshot);
        }
        if (const Volume top = top_of_cascade(volume); top.device != volume.device) {
            volume.owner = top.name;
        }
    }
}

}  // namespace gpucrypt::cli
