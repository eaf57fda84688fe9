// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/settings/saving.h"

#include <algorithm>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/devices/stack.h"
#include "tools/cli/settings/state_files.h"
#include "tools/cli/support/files.h"

namespace gpucrypt::cli {
namespace {

using Rules = decltype(Settings::rules);

bool means(const std::string& text, const Rules& rules) {
    const Settings settings = parse_settings(text);
    return settings.errors.empty() && settings.rules == rules;
}

/// The setting's word may also be in the name or in a comment, so each place is tried.
std::string with_word(const std::string& line, const Rules& wanted) {
    const Rules present = parse_settings(line).rules;
    if (present.size() != 1 || present.begin()->first != wanted.begin()->first) {
        return line;
    }
    const std::string old = gpucrypt_offload_name(present.begin()->second);
    for (std::size_t at = 0; (at = lower_case(line).find(old, at)) != std::string::npos; ++at) {
        std::string changed = line;
        if (means(changed.replace(at, old.size(), gpucrypt_offload_name(wanted.begin()->second)),
                  wanted)) {
            return changed;
        }
    }
    return line;
}

/// In the plainest spelling that reads back as this name.
std::string new_line(const std::string& name, const Rules& wanted) {
    std::string escaped;
    for (const u8 c : name) {
        escaped += std::isalnum(c) != 0 || c == '/' ? std::string(1, static_cast<char>(c))
                                                    : fmt::format("\\x{:02x}", c);
    }
    std::string line;
    for (const std::string& spelling : {name, '"' + name + '"', escaped}) {
        line = fmt::format("{} {}", spelling, gpucrypt_offload_name(wanted.begin()->second));
        if (means(line, wanted)) {
            break;
        }
    }
    return line;
}

/// A backslash in a path is not the start of an escape.
std::string literally(const std::string& path) {
    std::string name;
    for (const char c : path) {
        name += c == '\\' ? "\\x5c" : std::string(1, c);
    }
    return name;
}

std::string name_of_device(const Device& device) {
    if (const std::string id = udev_property(device, "ID_PART_ENTRY_UUID"); !id.empty()) {
        return "PARTUUID=" + id;
    }
    for (const std::string& link : split(udev_property(device, "DEVLINKS"), ' ')) {
        if (link.starts_with("/dev/disk/by-id/")) {
            return literally(link);
        }
    }
    return device.attribute("dm/name");
}

std::string lasting_name(const Opened& opened, const std::vector<Volume>& volumes) {
    const Volume* top = opened.layers.empty() ? nullptr : &volumes[opened.layers[0]];
    if (top != nullptr && top->kind.starts_with("LUKS") && !top->uuid.empty()) {
        return "UUID=" + dashed_uuid(top->uuid);
    }
    std::string name;
    if (std::error_code gone; std::filesystem::is_regular_file(opened.container, gone)) {
        name = literally(opened.container);
    } else if (const Devices below = devices_at(opened.container); !below.empty()) {
        const auto disk = std::ranges::find_if_not(below, is_fuse_volume);
        name = disk != below.end() ? name_of_device(*disk) : "";
    }
    if (name.empty() && top != nullptr && !is_slot(top->name)) {
        name = top->device.attribute("dm/name");
    }
    if (normal_name_or_none(name).empty()) {
        fail("{} has no name that would last: write a line for it in {} yourself",
             printable(opened.name), settings_path);
    }
    return name;
}

/// The names in the file that stand for this volume, and can stand for no other.
std::set<std::string> own_names(const Settings& settings, const Opened& opened,
                                const std::vector<Volume>& volumes) {
    std::set<std::string> names;
    for (const auto& [name, offload] : settings.rules) {
        const Match found = name == "*" || is_slot(name) ? Match() : match(name, volumes);
        if (found.kind == Kind::volume &&
            subjects_of(devices_called(name, volumes)) == Devices{opened.device}) {
            names.insert(name);
        }
    }
    return names;
}

}  // namespace

std::string with_setting(const std::string& text, const std::string& name,
                         gpucrypt_offload offload) {
    const Rules wanted = {{normal_name(name), offload}};
    Rules all = parse_settings(text).rules;
    std::string result;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
        end = std::min(text.find_first_of("\r\n", at), text.size() - 1) + 1;
        result += with_word(text.substr(at, end - at), wanted);
    }
    if (all.insert_or_assign(wanted.begin()->first, offload).second) {
        const char* newline = text.find("\r\n") != std::string::npos ? "\r\n" : "\n";
        result += result.empty() || result.ends_with('\n') ? "" : newline;
        result += new_line(name, wanted) + newline;
    }
    if (!means(result, all)) {
        fail("cannot change the line for {} in {}: edit it yourself", printable(name),
             settings_path);
    }
    return result;
}

std::set<std::string> save_setting(const std::vector<Opened>& opened,
                                   const std::vector<Volume>& volumes, gpucrypt_offload offload) {
    const UniqueFd lock = lock_state_files();
    const Settings settings = read_settings();
    if (!settings.errors.empty()) {
        fail("{}; mend that first", settings.errors[0].describe());
    }
    std::string text = read_whole(settings_path).value_or("");
    std::set<std::string> names;
    std::vector<std::string> added;
    Devices subjects;
    for (const Opened& one : opened) {
        for (const std::string& name : own_names(settings, one, volumes)) {
            text = with_setting(text, literally(name), offload);
            names.insert(name);
        }
        added.push_back(lasting_name(one, volumes));
        text = with_setting(text, added.back(), offload);
        names.insert(normal_name(added.back()));
        subjects.insert(one.device);
    }
    Claims trial = Claims::load();
    trial.forget(names, subjects);
    trial.adopt(parse_settings(text), false);
    trial.follow(volumes, read_known_names());
    for (const Device& volume : nearest_volumes_of(subjects)) {
        if (const auto [ruled, by] = trial.ruling_on(volume); ruled != offload && by != nullptr) {
            fail("nothing is saved, because {} would override it: change that first",
                 by->describe());
        }
    }
    replace_file(settings_path, text, Durability::on_disk);
    for (const std::string& name : added) {
        log("saved '{} {}' in {}", printable(name), gpucrypt_offload_name(offload), settings_path);
    }
    return names;
}

}  // namespace gpucrypt::cli
