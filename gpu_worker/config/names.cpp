// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/config/names.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "gpu_worker/config/config_lines.h"
#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

constexpr std::size_t longest_mapper_name = 127;
constexpr std::string_view tags[] = {"uuid", "label", "partuuid", "partlabel"};

bool is_tag_kind(const std::string& word) { return std::ranges::count(tags, word) != 0; }

std::string normal_tag(const std::string& kind, const std::string& value) {
    if (value.empty()) {
        fail("expected something after '{}='", kind);
    }
    if (kind != "uuid") {
        return kind == "partuuid" ? "PARTUUID=" + lower_case(value)
                                  : (kind == "label" ? "LABEL=" : "PARTLABEL=") + value;
    }
    std::string digits = lower_case(value);
    std::erase(digits, '-');
    // FAT's has 8 digits, and NTFS's 16.
    if ((digits.size() != 32 && digits.size() != 16 && digits.size() != 8) ||
        digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
        fail("'{}' is not a UUID as 'blkid' prints it", value.substr(0, longest_mapper_name));
    }
    return "UUID=" + digits;
}

/// Whether LVM allows this name for a volume group. Otherwise A/B is a relative path.
bool is_group(const std::string& name) {
    return name != "." && name != ".." && std::ranges::all_of(name, [](unsigned char c) {
               return std::isalnum(c) != 0 || std::string_view("+_.-").find(c) != std::string::npos;
           });
}

/// LVM doubles the hyphens in both names, and puts one between them.
std::string logical_volume(const std::string& group, const std::string& volume) {
    std::string name;
    for (const char c : fmt::format("{}/{}", group, volume)) {
        name += c == '-' ? "--" : std::string(1, c == '/' ? '-' : c);
    }
    return name;
}

std::string normal_path(const std::string& given) {
    const auto parts = split(std::filesystem::path(given).lexically_normal().string(), '/');
    if (parts.size() == 3 && parts[0] == "dev" && parts[1] == "mapper") {
        return parts[2];
    }
    if (parts.size() == 4 && parts[0] == "dev" && parts[1] == "disk" &&
        parts[2].starts_with("by-")) {
        constexpr std::string_view by_name = "dm-name-";
        if (const std::string kind = parts[2].substr(3); is_tag_kind(kind)) {
            return normal_tag(kind, parts[3]);
        }
        if (parts[3].starts_with(by_name)) {
            return parts[3].substr(by_name.size());
        }
    }
    return fmt::format("/{}", fmt::join(parts, "/"));
}

}  // namespace

std::string unescaped(std::string text) {
    for (std::size_t at = 0; (at = text.find('\\', at)) < text.size() && at + 4 <= text.size();
         ++at) {
        const bool hex = text[at + 1] == 'x';
        const char* end = &text[at] + 4;
        unsigned char byte = 0;
        if (std::from_chars(end - (hex ? 2 : 3), end, byte, hex ? 16 : 8).ptr == end && byte != 0) {
            text.replace(at, 4, 1, static_cast<char>(byte));
        }
    }
    return text;
}

bool is_tag(const std::string& name) {
    const std::size_t equals = name.find('=');
    return equals != std::string::npos && is_tag_kind(lower_case(trimmed(name.substr(0, equals))));
}

std::string normal_name(const std::string& given) {
    const std::string name = unescaped(given);
    if (given.starts_with('~') || given.starts_with('$')) {
        fail("'{}' is not expanded here: write the whole path, starting with /",
             printable(given.substr(0, std::min(given.find('/'), longest_mapper_name))));
    }
    const bool plain = name == printable(name) && name.size() < PATH_MAX;
    if (plain && is_tag(name)) {
        const std::size_t equals = name.find('=');
        return normal_tag(lower_case(trimmed(name.substr(0, equals))),
                          unquoted(trimmed(name.substr(equals + 1))));
    }
    if (plain && (name == "*" || name.find_first_of("*?") == std::string::npos)) {
        const auto parts = split(name, '/');
        if (name.starts_with('/')) {
            return normal_path(name);
        }
        if (name.size() <= longest_mapper_name &&
            (parts.size() == 1 || (parts.size() == 2 && is_group(parts[0])))) {
            return parts.size() == 1 ? parts[0] : logical_volume(parts[0], parts[1]);
        }
    }
    fail("'{}' is not a volume's name, an absolute path, UUID=..., LABEL=... or *",
         printable(name.substr(0, longest_mapper_name)));
}

std::string normal_name_or_none(const std::string& given) {
    try {
        return normal_name(given);
    } catch (const std::runtime_error&) {
        return "";
    }
}

bool may_name_contents(const std::string& name) {
    if (is_tag(name)) {
        return !name.starts_with("PART");
    }
    // Only the hyphen between a group and its volume is not doubled.
    std::string mapped = mapper_name_in(name);
    for (std::size_t at = 0; (at = mapped.find("--")) != std::string::npos;) {
        mapped.erase(at, 2);
    }
    return is_place(name) || std::ranges::count(mapped, '-') == 1;
}

bool is_slot(const std::string& name) {
    constexpr std::size_t letters = std::string_view("veracrypt").size();
    return (name.starts_with("veracrypt") || name.starts_with("truecrypt")) &&
           name.size() > letters &&
           name.find_first_not_of("0123456789_", letters) == std::string::npos;
}

std::string dashed_uuid(std::string digits) {
    for (const int dash : {20, 16, 12, 8}) {
        digits.insert(dash, "-");
    }
    return digits;
}

std::string mapper_name_in(const std::string& name) {
    if (!name.starts_with('/')) {
        return is_tag(name) ? "" : name;
    }
    const auto parts = split(name, '/');
    return parts.size() == 3 && parts[0] == "dev" ? logical_volume(parts[1], parts[2]) : "";
}

}  // namespace gpucrypt
