// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Advice about volumes can destroy data. So a command is given only where the facts show it to be
// safe, and then in full, on a line of its own, with the way back.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "gpu_worker/support/text.h"
#include "tools/cli/devices/conversion.h"
#include "tools/cli/doctor/diagnosis.h"
#include "tools/cli/status/explanation.h"

namespace gpucrypt::cli {
namespace {

using Findings = std::vector<Finding>;

/// By itself, or inside a template.
bool names_our_driver(const std::string& cipher) {
    return cipher.starts_with("capi:") && cipher.find("gpu-") != std::string::npos;
}

/// capi:gpu-xts-serpent-plain64 is serpent-xts-plain64. Empty for a name inside a template.
std::string standard_name(const std::string& cipher) {
    const auto words = split(cipher, '-');
    return words.size() == 4 && words[0] == "capi:gpu"
               ? fmt::format("{}-{}-{}", words[2], words[1], words[3])
               : "";
}

/// A refresh drops every flag that it is not given. Nothing if one of them cannot be given.
std::optional<std::string> present_flags(const Volume& volume) {
    static const std::map<std::string, std::string> flags = {
        {"allow_discards", "--allow-discards"},
        {"same_cpu_crypt", "--perf-same_cpu_crypt"},
        {"submit_from_crypt_cpus", "--perf-submit_from_crypt_cpus"},
        {"no_read_workqueue", "--perf-no_read_workqueue"},
        {"no_write_workqueue", "--perf-no_write_workqueue"},
        {"high_priority", "--perf-high_priority"}};
    if (!volume.kind.starts_with("LUKS") || !volume.header || names_our_driver(volume.cipher)) {
        return std::nullopt;
    }
    std::string words =
        volume.kind == "LUKS2" && !volume.key_in_keyring ? " --disable-keyring" : "";
    for (const std::string& option : volume.options) {
        if (!flags.contains(option)) {
            return std::nullopt;
        }
        words += " " + flags.at(option);
    }
    return words;
}

/// Its name, and where its owner will look for it.
std::string label_of(const std::string& name, const Storage& storage) {
    const auto opened = std::ranges::find(storage.opened, name, &Opened::name);
    return printable(name) +
           (opened != storage.opened.end() ? " (" + opened->describe() + ")" : "");
}

std::string how_to_move(const std::vector<const Volume*>& volumes, const Storage& storage) {
    std::string commands;
    std::vector<std::string> others;
    for (const Volume* volume : volumes) {
        if (const auto flags = present_flags(*volume)) {
            commands += cryptsetup("refresh" + *flags, volume->name);
        } else {
            others.push_back(label_of(volume->name, storage));
        }
    }
    std::string text;
    if (!others.empty()) {
        text += fmt::format("Close {} and open it as before, or reboot. ", fmt::join(others, ", "));
    }
    text += "Nothing on the disk changes, and offload=never puts the work back on the CPU.";
    if (!commands.empty()) {
        text += " This keeps the present flags, and works while mounted:" + commands;
    }
    return text;
}

void check_bindings(const Storage& storage, const Snapshot& module, Findings& found) {
    std::vector<const Volume*> early;
    std::vector<std::string> names;
    std::set<const Volume*> slow;
    for (const Volume& volume : storage.volumes) {
        const auto top = volume.owner.empty()
                             ? storage.volumes.end()
                             : std::ranges::find(storage.volumes, volume.owner, &Volume::name);
        const Volume* owner = top != storage.volumes.end() ? &*top : &volume;
        if (was_opened_too_early(volume, module) && std::ranges::count(early, owner) == 0) {
            early.push_back(owner);
            names.push_back(printable(owner->name));
        }
        if (const auto better = better_fallback_for(volume, module);
            !better.empty() && slow.insert(owner).second) {
            found.push_back({Finding::problem,
                             fmt::format("{} was opened before {} loaded, so its work on the CPU "
                                         "is done by a slower driver.",
                                         printable(owner->name), better),
                             how_to_move({owner}, storage)});
        }
    }
    if (count_of(module.counters, "cpu_unrecognised") != 0) {
        found.push_back(
            {Finding::problem,
             "gpucrypt does not recognise this kernel's dm-crypt, so the CPU serves its "
             "volumes. No data is at risk.",
             "Install a later gpucrypt, or boot the kernel before this one. If the "
             "kernel is your own, build it with CONFIG_KALLSYMS."});
    }
    if (!early.empty()) {
        found.push_back({Finding::problem,
                         fmt::format("These volumes were opened before the module loaded, and "
                                     "cannot use it: {}.",
                                     fmt::join(names, ", ")),
                         how_to_move(early, storage)});
    }
}

void check_settings(const Facts& facts, const Snapshot& module, Findings& found) {
    if (facts.settings_pending && facts.settings.errors.empty()) {
        found.push_back({Finding::problem,
                         fmt::format("{} has changed, and is not in force.", settings_path),
                         "Run 'gpucrypt apply'."});
    }
    const bool held = std::ranges::any_of(facts.storage.volumes, [](const Volume& volume) {
        return volume.binding && volume.binding->offload == "unset";
    });
    for (const std::string& hold : module.holds) {
        found.push_back(
            {held ? Finding::problem : Finding::note, hold,
             "Say never of the encrypted volume itself: its name, LUKS UUID, partition "
             "or container file. That leaves the others alone. Then run 'gpucrypt apply'."});
    }
    for (const std::string& sentence : facts.unmatched) {
        found.push_back(
            {Finding::note, sentence,
             "Unless that volume is only closed, mend the line, and run 'gpucrypt apply'."});
    }
    for (const std::string& sentence : facts.overrides) {
        found.push_back(
            {Finding::note, sentence, "Change or remove one of them, and run 'gpucrypt apply'."});
    }
}

/// What is on the volume must never use a smaller unit, which blkid can tell only of a file system
/// that is directly on it. And the disk must write a whole sector at once, or a power cut could
/// tear one and garble its neighbours' bytes.
bool can_take_large_sectors(const Volume& volume) {
    return volume.kind == "LUKS2" && present_flags(volume) && volume.bytes % 4096 == 0 &&
           volume.physical_block_bytes >= 4096 &&
           (volume.file_system == "ext4" || volume.file_system == "xfs");
}

/// Larger sectors help only where a worker does a fair part of the work.
bool is_offloaded(const Volume& volume, const Snapshot& module) {
    return module.serving != 0 && volume.binding &&
           count_of(volume.binding->counters, "bytes_offloaded") >
               count_of(volume.binding->counters, "bytes_cpu") / 10;
}

void check_sectors(const Volume& volume, const Snapshot& module, Findings& found) {
    if (volume.sector_bytes != 512 || !volume.header || !can_take_large_sectors(volume) ||
        !is_offloaded(volume, module)) {
        return;
    }
    // A re-encryption drops the flags too.
    const std::string flags = present_flags(volume).value_or("");
    const std::string refresh = flags.empty() ? "" : cryptsetup("refresh" + flags, volume.name);
    // For XFS, blkid's BLOCK_SIZE is the sector size, which is the one that matters.
    const std::string guard =
        fmt::format("\n    [ \"$(blkid -p -s BLOCK_SIZE -o value {})\" = 4096 ] &&",
                    shell_word("/dev/mapper/" + volume.name));
    found.push_back(
        {Finding::note,
         fmt::format("{} has 512-byte sectors, which take eight times the requests of 4096-byte "
                     "ones. Its disk allows those, and its {} file system may.",
                     volume.name, volume.file_system),
         fmt::format(
             "Leave it if a database or a virtual machine does direct I/O there in 512-byte "
             "units. Otherwise back it up, unmount it and leave it open. This rewrites all "
             "of it, unless the file system has smaller blocks:{} {}{}\n  The way back:{}{}",
             guard, trimmed(cryptsetup("reencrypt --sector-size 4096", volume.header->path)),
             refresh, cryptsetup("reencrypt --sector-size 512", volume.header->path), refresh)});
}

void check_mode(const Volume& volume, const Storage& storage, Findings& found) {
    if (const std::string better = xts_alternative(volume); !better.empty()) {
        found.push_back(
            {Finding::note,
             fmt::format("{} cannot be offloaded. The same cipher in XTS, {}, would gain.",
                         label_of(volume.name, storage), better),
             volume.header ? how_to_convert(volume)
                           : "Its header is detached, or udev does not know it. Give its device to "
                             "'gpucrypt doctor', or see \"Moving to XTS\" in volumes.md."});
    }
}

constexpr const char* see_the_manual = "See \"A header that names the driver\" in volumes.md.";

std::string needs_our_driver(const std::string& owner) {
    return fmt::format(
        "The LUKS header of {} names gpucrypt's driver. It will not open without "
        "gpucrypt, and 'cryptsetup resize' fails.",
        printable(owner));
}

/// cryptsetup takes its own defaults for whatever it is not given.
std::string remedy_for(const Header& header) {
    const std::string cipher = standard_name(header.cipher);
    if (header.detached) {
        return fmt::format(
            "This header is detached, a backup or left over, so do not re-encrypt "
            "it by itself. {}",
            see_the_manual);
    }
    if (cipher.empty() || header.key_bytes == 0) {
        return see_the_manual;
    }
    const std::string action = fmt::format(
        "reencrypt --cipher {} --key-size {}{}", shell_word(cipher), 8 * header.key_bytes,
        header.version == 1 ? "" : fmt::format(" --sector-size {}", header.sector_bytes));
    return fmt::format(
        "Back it up and close it. With the module loaded, this rewrites all of it with "
        "the same cipher under a new key, so older backups of the header no longer "
        "fit:{}\n  The only way back is that backup.",
        cryptsetup(action, header.path));
}

void check_header(const Header& header, Findings& found) {
    if (names_our_driver(header.cipher)) {
        found.push_back({Finding::problem, needs_our_driver(header.path), remedy_for(header)});
    }
}

}  // namespace

Findings diagnose_storage(const Facts& facts) {
    const Storage& storage = facts.storage;
    Findings found;
    for (const auto& [volume, device] : storage.suspended) {
        const bool stuck = std::ranges::count(storage.silent, volume) != 0;
        found.push_back(
            {stuck ? Finding::problem : Finding::note,
             fmt::format("I/O on {} {}, because {} is suspended.", printable(volume),
                         stuck ? "is stuck" : "would wait", printable(device)),
             "Let the program that suspended it finish. Otherwise resume it: with "
             "'cryptsetup luksResume' after a luksSuspend, or else with 'dmsetup resume'."});
    }
    std::vector<std::string> silent = storage.silent;
    std::erase_if(silent,
                  [&](const std::string& name) { return storage.suspended.contains(name); });
    if (!silent.empty()) {
        found.push_back({Finding::problem,
                         fmt::format("I/O is stuck or very slow. These did not answer: {}.",
                                     fmt::join(silent, ", ")),
                         "See 'dmesg'. A stalled worker holds a request for timeout_ms at most, so "
                         "look at the devices below them."});
    }
    if (!storage.volumes_known) {
        found.push_back({Finding::note, "Volumes were not checked.", "Run this as root."});
    }
    if (facts.module) {
        check_bindings(storage, *facts.module, found);
        check_settings(facts, *facts.module, found);
        for (const Volume& volume : storage.volumes) {
            check_sectors(volume, *facts.module, found);
        }
    }
    for (const Opened& opened : storage.opened) {
        if (opened.layers.empty()) {
            found.push_back(
                {Finding::note,
                 fmt::format("gpucrypt cannot help {}, because {}.", label_of(opened.name, storage),
                             opened.why_fuse),
                 "VeraCrypt uses dm-crypt for a volume with no Kuznyechik, which is opened with no "
                 "protection of a hidden volume, while "
                 "'Do not use kernel cryptographic services' is off in its preferences."});
        }
    }
    for (const Volume& volume : storage.volumes) {
        check_mode(volume, storage, found);
    }
    for (const Header& header : storage.headers) {
        check_header(header, found);
    }
    for (const Volume& volume : storage.volumes) {
        const auto is_its_own = [&](const Header& header) {
            return header.uuid == volume.uuid && header.cipher == volume.cipher;
        };
        if (volume.kind.starts_with("LUKS") && names_our_driver(volume.cipher) &&
            std::ranges::none_of(storage.headers, is_its_own)) {
            found.push_back({Finding::problem, needs_our_driver("the volume " + volume.name),
                             fmt::format("That header is detached, or udev does not know it. Give "
                                         "its device or file to 'gpucrypt doctor'. {}",
                                         see_the_manual)});
        }
    }
    return found;
}

}  // namespace gpucrypt::cli
