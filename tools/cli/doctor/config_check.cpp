// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/doctor/config_check.h"

#include <charconv>
#include <functional>

#include "gpu_worker/arena/operation.h"
#include "gpu_worker/config/options.h"
#include "gpu_worker/config/settings.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

using Range = std::pair<u64, u64>;

std::map<std::string, Range> numeric_parameters() {
    std::map<std::string, Range> ranges = {
        {"timeout_ms", {GPUCRYPT_MIN_TIMEOUT_MS, GPUCRYPT_MAX_TIMEOUT_MS}},
        {"reset_timeout_ms", {GPUCRYPT_MIN_TIMEOUT_MS, GPUCRYPT_MAX_TIMEOUT_MS}},
        {"key_linger_s", {0, GPUCRYPT_MAX_LINGER_S}},
        {"verify_every", {0, UINT32_MAX}}};
    std::vector<std::string> drivers = {"xts", "cbc", "ctr", "ecb"};
    std::ranges::transform(other_ciphers, std::back_inserter(drivers), name_of);
    for (const std::string& driver : drivers) {
        ranges[driver + "_priority"] = {0, GPUCRYPT_MAX_PRIORITY};
    }
    return ranges;
}

/// As the module reads it.
std::optional<u64> number_in(std::string text) {
    text.erase(0, text.starts_with('+') ? 1 : 0);
    const bool hex = lower_case(text).starts_with("0x");
    const char* end = text.data() + text.size();
    u64 number = 0;
    const auto result = std::from_chars(text.data() + (hex ? 2 : 0), end, number, hex ? 16 : 10);
    return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

bool is_within(const std::string& text, const Range& range) {
    const auto number = number_in(text);
    return number && *number >= range.first && *number <= range.second;
}

std::pair<std::string, std::string> name_and_value(const std::string& word) {
    const std::size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    std::ranges::replace(name, '-', '_');
    return {name, equals == std::string::npos ? "" : unquoted(word.substr(equals + 1))};
}

void check_parameter(const std::string& word) {
    const auto [name, value] = name_and_value(word);
    const auto ranges = numeric_parameters();
    if (name == "offload") {
        if (parse_offload(value).value_or(GPUCRYPT_OFFLOAD_DEFAULT) == GPUCRYPT_OFFLOAD_DEFAULT) {
            fail("'{}' keeps the module from loading: write offload=auto, always or never", word);
        }
    } else if (const auto range = ranges.find(name); range != ranges.end()) {
        if (!is_within(value, range->second)) {
            fail("'{}' keeps the module from loading: {} takes {} to {}, with no spaces around '='",
                 word, name, range->second.first, range->second.second);
        }
    } else if (name != "dyndbg" && name != "async_probe") {
        std::vector<std::string> names = {"offload"};
        std::ranges::transform(ranges, std::back_inserter(names), [](auto& r) { return r.first; });
        const auto nearest = nearest_word(name, names);
        fail("the module has no parameter '{}'{}", name, nearest ? ", but has " + *nearest : "");
    }
}

void check_modprobe_line(std::string line) {
    std::ranges::replace(line, '\t', ' ');
    const auto words = split(line.substr(0, line.find(" #")), ' ');
    const bool ours = words.size() > 1 && nearest_word(words[1], {"gpucrypt"});
    const bool sets = words.size() > 2 && words[2].find('=') != std::string::npos;
    if (ours && words[0] == "options" && words[1] == "gpucrypt") {
        std::for_each(words.begin() + 2, words.end(), check_parameter);
    } else if ((ours && sets) || words[0].starts_with("gpucrypt")) {
        fail("modprobe ignores this, since it does not start with exactly 'options gpucrypt'");
    }
}

void check_worker_line(const std::string& line) {
    constexpr std::string_view read_by_libraries[] = {"CUDA_", "LD_", "NV", "__"};
    const std::size_t equals = line.find('=');
    const std::string name = trimmed(line.substr(0, equals));
    const bool is_variable = equals != std::string::npos && std::ranges::all_of(name, [](u8 c) {
                                 return std::isalnum(c) != 0 || c == '_';
                             });
    if (name == "OPTIONS" && is_variable) {
        parse_worker_options(unquoted(trimmed(line.substr(equals + 1))));
    } else if (!is_variable || nearest_word(name, {"OPTIONS"})) {
        fail(R"(systemd ignores this, since it is not of the form OPTIONS="...")");
    } else if (lower_case(name) == "offload" || numeric_parameters().contains(lower_case(name))) {
        fail("this does nothing here: it belongs in /etc/modprobe.d, as 'options gpucrypt {}'",
             lower_case(line));
    } else if (std::ranges::none_of(read_by_libraries,
                                    [&](auto start) { return name.starts_with(start); })) {
        fail(R"(nothing reads {}: the worker's options have the form OPTIONS="--max-share 50")",
             name);
    }
}

/// Neither modprobe nor systemd skips a byte-order mark, which is invisible in an editor.
std::vector<BadLine> check_lines(const std::string& text, const std::string& file,
                                 const std::function<void(const std::string&)>& check) {
    const bool marked = text.starts_with(byte_order_mark);
    std::vector<BadLine> found;
    for (const Line& line : lines_of(text.substr(marked ? byte_order_mark.size() : 0))) {
        try {
            if (marked && line.number == 1) {
                fail("a byte-order mark hides this line: save the file without one");
            }
            check(line.text);
        } catch (const std::runtime_error& error) {
            found.push_back({file, line.number, error.what()});
        }
    }
    return found;
}

}  // namespace

std::vector<BadLine> check_modprobe_file(const std::string& text, const std::string& file) {
    return lower_case(text).find("gpucr") == std::string::npos
               ? std::vector<BadLine>()
               : check_lines(text, file, check_modprobe_line);
}

std::vector<BadLine> check_worker_file(const std::string& text, const std::string& file) {
    return check_lines(text, file, check_worker_line);
}

ModuleOrders read_module_orders(const std::string& configuration) {
    ModuleOrders orders;
    for (const std::string& line : split(configuration, '\n')) {
        const auto words = line.find("gpucrypt") != std::string::npos ? split(line, ' ')
                                                                      : std::vector<std::string>();
        if (words.size() < 2 || words[1] != "gpucrypt") {
            continue;
        }
        // An `install` line may well load the module itself.
        orders.kept_out |= words[0] == "blacklist" ||
                           (words[0] == "install" && line.find("modprobe") == std::string::npos &&
                            line.find("insmod") == std::string::npos);
        for (std::size_t i = 2; words[0] == "options" && i < words.size(); ++i) {
            const auto [name, value] = name_and_value(words[i]);
            const auto number = number_in(value);
            orders.parameters[name] = number ? std::to_string(*number) : lower_case(value);
        }
    }
    return orders;
}

std::vector<BadLine> check_config_files() {
    std::vector<BadLine> found;
    const auto check_folder = [&](const char* folder, auto check) {
        for (const auto& file : list_folder(folder)) {
            if (file.extension() == ".conf" && file != settings_path) {
                std::ranges::move(check(read_text(file).value_or(""), file),
                                  std::back_inserter(found));
            }
        }
    };
    check_folder("/etc/modprobe.d", check_modprobe_file);
    check_folder("/run/modprobe.d", check_modprobe_file);
    check_folder("/etc/gpucrypt", check_worker_file);
    return found;
}

}  // namespace gpucrypt::cli
