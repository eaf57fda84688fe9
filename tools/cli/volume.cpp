// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/volume.h"

#include <algorithm>
#include <sstream>

#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/queries.h"

namespace gpucrypt::cli {
namespace {

namespace fs = std::filesystem;

/// The kernel has a name's unusual characters as \xNN.
std::string unmangled(std::string name) {
    for (std::size_t at = name.find("\\x"); at != std::string::npos;
         at = name.find("\\x", at + 1)) {
        const std::string digits = name.substr(at + 2, 2);
        if (digits.size() == 2 &&
            digits.find_first_not_of("0123456789abcdef") == std::string::npos) {
            name.replace(at, 4, 1, static_cast<char>(from_hex(digits)[0]));
        }
    }
    return name;
}

std::string name_in(const fs::path& device) {
    return unmangled(read_text(device / "dm/name").value_or(""));
}

void add_devices_below(const fs::path& device, std::set<std::string>& numbers) {
    for (const fs::path& lower : list_folder(device / "slaves")) {
        numbers.insert(read_text(lower / "dev").value_or(""));
        add_devices_below(lower, numbers);
    }
}

/// The fields are those of the kernel's Documentation/block/stat.rst.
void read_io(Volume& volume) {
    enum {
        reads,
        read_sectors = 2,
        read_ms,
        writes,
        write_sectors = 6,
        write_ms,
        in_flight,
        count
    };
    std::array<u64, count> fields{};
    std::istringstream text(read_text(volume.folder / "stat").value_or(""));
    for (u64& field : fields) {
        text >> field;
    }
    volume.io = {{"bytes_read", fields[read_sectors] * 512},
                 {"bytes_written", fields[write_sectors] * 512},
                 {"requests", fields[reads] + fields[writes]},
                 {"request_ms", fields[read_ms] + fields[write_ms]}};
    volume.in_flight = fields[in_flight];
}

Volume with_sysfs(Volume volume, const fs::path& device) {
    const auto label = split(read_text(device / "dm/uuid").value_or(""), '-');
    volume.kind = label.size() > 1 && label[0] == "CRYPT" ? label[1] : "";
    volume.uuid = label.size() > 3 && label[2].size() == 32 ? label[2] : "";
    volume.folder = device;
    volume.number = read_text(device / "dev").value_or("");
    volume.suspended = would_block(device);
    add_devices_below(device, volume.below);
    read_io(volume);
    return volume;
}

/// cryptsetup also labels the devices of dm-integrity and dm-verity.
bool looks_encrypted(const Volume& volume) {
    return !volume.kind.empty() && volume.kind != "INTEGRITY" && volume.kind != "VERITY" &&
           !volume.name.ends_with("_dif");
}

}  // namespace

bool would_block(const fs::path& device) {
    return read_text(device / "dm/suspended") == "1" ||
           std::ranges::any_of(list_folder(device / "slaves"), would_block);
}

std::vector<Volume> parse_volumes(const std::string& tables) {
    constexpr std::string_view sector_option = "sector_size:";
    constexpr std::size_t first_option = 9;
    std::vector<Volume> volumes;
    for (const std::string& line : split(tables, '\n')) {
        // NAME: START LENGTH crypt CIPHER KEY IV_OFFSET DEVICE OFFSET [COUNT OPTION...]
        const std::size_t colon = line.rfind(": ");
        const auto words = split(line.substr(colon + 1), ' ');
        if (colon == std::string::npos || words.size() < 8 || words[2] != "crypt") {
            continue;
        }
        const std::string name = unmangled(line.substr(0, colon));
        const Segment segment{std::stoull(words[0]) * 512, std::stoull(words[1]) * 512, words[3]};
        if (!volumes.empty() && volumes.back().name == name) {
            volumes.back().segments.push_back(segment);
            volumes.back().bytes += segment.bytes;
            continue;
        }
        Volume& volume = volumes.emplace_back(Volume{name, segment.cipher});
        volume.segments = {segment};
        volume.bytes = segment.bytes;
        volume.key_in_keyring = words[4].starts_with(':');
        volume.device_number = words[6];
        for (std::size_t i = first_option; i < words.size(); ++i) {
            if (words[i].starts_with(sector_option)) {
                volume.sector_bytes = std::stoul(words[i].substr(sector_option.size()));
            } else {
                volume.options.push_back(words[i]);
            }
        }
    }
    return volumes;
}

std::vector<Volume> list_volumes() {
    auto devices = list_folder("/sys/class/block");
    std::erase_if(devices, [](const fs::path& device) { return name_in(device).empty(); });
    if (devices.empty()) {
        return {};
    }
    const auto ask = command({"dmsetup", "table", "--target", "crypt", "--manglename", "none"});
    const auto tables = run_queries({ask}, std::chrono::seconds(10)).front().text;
    const auto known = parse_volumes(tables.value_or(""));

    std::vector<Volume> volumes;
    for (const fs::path& device : devices) {
        const std::string name = name_in(device);
        if (const auto one = std::ranges::find(known, name, &Volume::name); one != known.end()) {
            volumes.push_back(with_sysfs(*one, device));
        } else if (Volume bare = with_sysfs({name, ""}, device); !tables && looks_encrypted(bare)) {
            bare.sector_bytes =
                std::stoul(read_text(device / "queue/logical_block_size").value_or("512"));
            volumes.push_back(bare);
        }
    }
    std::ranges::sort(volumes, {}, &Volume::name);
    return volumes;
}

const Volume* find_volume(const std::vector<Volume>& volumes, const std::string& name) {
    const auto found = std::ranges::find_if(volumes, [&](const Volume& volume) {
        std::error_code missing;
        return name == volume.name || unmangled(name) == "/dev/mapper/" + volume.name ||
               (name.starts_with('/') && fs::equivalent(name, volume.node(), missing));
    });
    return found != volumes.end() ? &*found : nullptr;
}

const Volume& require_volume(const std::vector<Volume>& volumes, const std::string& name) {
    if (const Volume* volume = find_volume(volumes, name)) {
        return *volume;
    }
    std::vector<std::string> names;
    std::ranges::transform(volumes, std::back_inserter(names), &Volume::name);
    const auto nearest = nearest_word(name, names);
    fail("no dm-crypt volume called '{}' is open: {}", printable(name),
         nearest ? fmt::format("did you mean '{}'?", printable(*nearest))
                 : "'gpucrypt status' lists them");
}

bool is_still_open(const Volume& volume) { return name_in(volume.folder) == volume.name; }

std::string algorithm_in(const std::string& cipher) {
    if (!cipher.starts_with("capi:")) {
        // CIPHER[:KEYS]-MODE-IV, where a missing mode and "plain" mean CBC.
        const auto words = split(cipher, '-');
        const bool has_mode = words.size() > 1 && words[1] != "plain";
        return words.empty()
                   ? ""
                   : (has_mode ? words[1] : "cbc") + "-" + words[0].substr(0, words[0].find(':'));
    }
    std::string api = cipher.substr(cipher.find(':') + 1);
    if (api.starts_with("essiv(")) {
        api.erase(0, api.find('(') + 1);
    }
    if (api.starts_with("authenc(")) {
        api.erase(0, api.find("),") + 2);
    }
    const std::size_t open = api.find('(');
    const std::size_t close = api.find_first_of("()", open + 1);
    if (open == std::string::npos || close == std::string::npos || api[close] != ')' ||
        api.find('-') < close) {
        return "";
    }
    return api.substr(0, open) + "-" + api.substr(open + 1, close - open - 1);
}

const Volume& owner_of(const Volume& volume, const std::vector<Volume>& volumes) {
    // cryptsetup calls a cascade's inner layers NAME_1 and NAME_2.
    const auto owner = std::ranges::find_if(volumes, [&](const Volume& upper) {
        return upper.kind == "TCRYPT" && upper.below.contains(volume.number) &&
               (volume.name == upper.name + "_1" || volume.name == upper.name + "_2");
    });
    return owner != volumes.end() ? *owner : volume;
}

}  // namespace gpucrypt::cli
