// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/config/settings.h"

#include <algorithm>
#include <fstream>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

constexpr std::size_t largest_file = 1 << 20;
constexpr std::size_t longest_quotation = 127;
constexpr const char* hold_path = "/sys/class/misc/gpucrypt/hold";

std::string key_for(const std::string& given) {
    // Otherwise a mistake such as two volumes on a line would pass for one name.
    if (given == unquoted(given) && !is_tag(given) &&
        given.find_first_of(" ,") != std::string::npos) {
        fail("give one volume a line, and put quotes around a name with a space or a comma");
    }
    return normal_name(unquoted(given));
}

/// NAME SETTING, with spaces, '=', ':' or "offload=" between, and perhaps a comment after.
void add_rule(Settings& settings, std::string line, std::size_t number) {
    constexpr std::string_view between = " \t=:";
    constexpr std::string_view label = " offload";
    std::ranges::replace(line, '\t', ' ');
    const std::size_t name_end = line[0] == '"' || line[0] == '\'' ? line.find(line[0], 1) : 0;
    line = trimmed(line.substr(0, line.find(" #", name_end)));
    const std::size_t split_at = line.find_last_of(between);
    if (split_at == std::string::npos) {
        fail("expected a volume's name, and then auto, always, never or default");
    }
    const std::string word = line.substr(split_at + 1);
    const auto offload = parse_offload(unquoted(word));
    if (!offload) {
        fail("'{}' is not auto, always, never or default", word.substr(0, longest_quotation));
    }
    line.erase(line.find_last_not_of(between, split_at) + 1);
    if (lower_case(line).ends_with(label)) {
        line = trimmed(line.substr(0, line.size() - label.size()));
    }
    const auto rule = settings.rules.emplace(key_for(line), *offload).first;
    if (rule->second != *offload) {
        fail("an earlier line sets {} to {}", line, gpucrypt_offload_name(rule->second));
    }
    settings.lines.emplace(rule->first, number);
}

}  // namespace

bool Settings::need_hold() const {
    return !errors.empty() || std::ranges::any_of(rules, [](const auto& rule) {
        return rule.second == GPUCRYPT_OFFLOAD_NEVER;
    });
}

std::optional<gpucrypt_offload> parse_offload(const std::string& word) {
    for (const auto offload : {GPUCRYPT_OFFLOAD_AUTO, GPUCRYPT_OFFLOAD_ALWAYS,
                               GPUCRYPT_OFFLOAD_NEVER, GPUCRYPT_OFFLOAD_DEFAULT}) {
        if (lower_case(trimmed(word)) == gpucrypt_offload_name(offload)) {
            return offload;
        }
    }
    return std::nullopt;
}

Settings parse_settings(const std::string& text, const std::string& file) {
    Settings settings;
    if (text.find('\0') != std::string::npos) {
        settings.errors.push_back({file, 1, "this is not UTF-8 text: save it as that"});
        return settings;
    }
    // What editors add, and what comes along when a line is copied from a web page.
    const std::pair<std::string_view, std::string_view> strays[] = {
        {byte_order_mark, ""}, {"\u200b", ""},   {"\u00a0", " "}, {"\r\n", "\n"},
        {"\r", "\n"},          {"\u201c", "\""}, {"\u201d", "\""}};
    std::string clean = text;
    for (const auto& [stray, meant] : strays) {
        for (std::size_t at = 0; (at = clean.find(stray, at)) != std::string::npos;) {
            clean.replace(at, stray.size(), meant);
        }
    }
    for (const Line& line : lines_of(clean)) {
        try {
            add_rule(settings, line.text, line.number);
        } catch (const std::runtime_error& error) {
            settings.errors.push_back({file, line.number, error.what()});
        }
    }
    return settings;
}

Settings read_settings(const std::string& path) {
    std::error_code error;
    // A link that leads nowhere, to the file or to a folder on its way, is not a missing file.
    std::filesystem::path existing = std::filesystem::absolute(path);
    while (std::filesystem::symlink_status(existing, error).type() ==
           std::filesystem::file_type::not_found) {
        existing = existing.parent_path();
    }
    if (existing != std::filesystem::absolute(path) && std::filesystem::exists(existing, error)) {
        return {};
    }
    const auto size = std::filesystem::file_size(path, error);
    const auto text = error || size > largest_file ? std::nullopt : read_text(path);
    return text ? parse_settings(*text, path)
                : Settings{{}, {{path, 1, "the file cannot be read, or is over 1 MiB"}}};
}

void set_hold(bool hold) {
    std::ofstream file(hold_path);
    if (!(file << hold << std::flush)) {
        fail("cannot write {}: {}", hold_path, describe_errno());
    }
}

void hold_if_needed() {
    if (read_text(hold_path) == "0" && read_settings().need_hold()) {
        set_hold(true);
    }
}

}  // namespace gpucrypt
