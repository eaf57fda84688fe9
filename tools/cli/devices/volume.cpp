// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/volume.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

/// cryptsetup also labels the devices of dm-integrity and dm-verity. VeraCrypt labels none.
bool looks_encrypted(const Volume& volume) {
    return (!volume.kind.empty() || is_slot(volume.name)) && volume.kind != "INTEGRITY" &&
           volume.kind != "VERITY" && !volume.name.ends_with("_dif");
}

bool would_block(const std::filesystem::path& folder) {
    return read_text(folder / "dm/suspended") == "1" ||
           std::ranges::any_of(list_folder(folder / "slaves"), would_block);
}

}  // namespace

// The fields are those of the kernel's Documentation/block/stat.rst.
Counters read_io(const Device& device, u64* in_flight) {
    enum {
        reads,
        read_sectors = 2,
        read_ms,
        writes,
        write_sectors = 6,
        write_ms,
        unfinished,
        count
    };
    std::array<u64, count> fields{};
    std::istringstream text(device.attribute("stat"));
    for (u64& field : fields) {
        text >> field;
    }
    if (in_flight != nullptr) {
        *in_flight = fields[unfinished];
    }
    return {{"bytes_read", fields[read_sectors] * 512},
            {"bytes_written", fields[write_sectors] * 512},
            {"requests", fields[reads] + fields[writes]},
            {"request_ms", fields[read_ms] + fields[write_ms]}};
}

std::string Volume::ciphers() const {
    std::vector<std::string> all = {cipher};
    for (const Segment& segment : segments) {
        if (std::ranges::count(all, segment.cipher) == 0) {
            all.push_back(segment.cipher);
        }
    }
    return fmt::format("{}", fmt::join(all, ", "));
}

Volume parse_volume(const std::vector<CryptLine>& lines, const std::string& label) {
    constexpr std::string_view sector_option = "sector_size:";
    constexpr std::size_t first_option = 6;
    Volume volume;
    // CRYPT-KIND[-OPAL][-UUID]-NAME
    const auto parts = split(label, '-');
    const std::size_t uuid = parts.size() > 2 && parts[2] == "OPAL" ? 3 : 2;
    volume.kind = parts.size() > 1 && parts[0] == "CRYPT" ? parts[1] : "";
    volume.uuid = parts.size() > uuid + 1 && parts[uuid].size() == 32 ? parts[uuid] : "";
    for (const CryptLine& line : lines) {
        volume.segments.push_back({line.start * 512, line.length * 512, line.words.at(0)});
        volume.bytes += volume.segments.back().bytes;
    }
    if (lines.empty()) {
        return volume;
    }
    const auto& words = lines[0].words;
    volume.cipher = words[0];
    volume.key_in_keyring = words.at(1) == ":";
    volume.device_number = words.at(3);
    volume.key_bytes = lines[0].key_bytes;
    for (std::size_t i = first_option; i < words.size(); ++i) {
        if (words[i].starts_with(sector_option)) {
            volume.sector_bytes = std::stoul(words[i].substr(sector_option.size()));
        } else {
            volume.options.push_back(words[i]);
        }
    }
    return volume;
}

std::optional<Volume> read_volume(const Device& device) {
    const std::string name = unescaped(device.attribute("dm/name"));
    if (name.empty()) {
        return std::nullopt;
    }
    const auto lines = read_crypt_lines(device);
    Volume volume =
        parse_volume(lines.value_or(std::vector<CryptLine>()), device.attribute("dm/uuid"));
    volume.name = name;
    volume.device = device;
    if (lines ? lines->empty() : !looks_encrypted(volume)) {
        return std::nullopt;
    }
    if (!lines) {
        std::istringstream(device.attribute("queue/logical_block_size")) >> volume.sector_bytes;
    }
    volume.suspended = would_block(device.folder());
    volume.io = read_io(device, &volume.in_flight);
    return device.exists() ? std::optional(volume) : std::nullopt;
}

std::vector<Volume> read_volumes(const Devices& devices) {
    std::vector<Volume> volumes;
    for (const Device& device : devices) {
        if (auto volume = read_volume(device)) {
            volumes.push_back(std::move(*volume));
        }
    }
    std::ranges::sort(volumes, {}, &Volume::name);
    return volumes;
}

const Volume* find_volume(const std::vector<Volume>& volumes, const Volume& volume) {
    const auto found = std::ranges::lower_bound(volumes, volume.name, {}, &Volume::name);
    return found != volumes.end() && found->device == volume.device ? &*found : nullptr;
}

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

std::string why_unforeseeable(const Volume& volume) {
    const auto is_aead = [](const std::string& option) {
        return option.starts_with("integrity:") && !option.ends_with(":none");
    };
    if (std::ranges::any_of(volume.options, is_aead)) {
        return "it is authenticated";
    }
    // capi:ALGORITHM-IV, or CIPHER[:KEYS][-MODE[-IV]], where a missing mode means CBC with plain.
    const auto words = split(volume.cipher, '-');
    const bool by_api = volume.cipher.starts_with("capi:");
    if (words.empty() || (words.size() == 1 && !by_api)) {
        return "";
    }
    if (algorithm_in(volume.cipher).starts_with("ecb-") || words.back() == "ecb") {
        return "it has no IVs";
    }
    const std::set<std::string> foreseen = {"plain", "plain64", "plain64be", "benbi",
                                            "essiv:sha256"};
    if (!foreseen.contains(words.back())) {
        return fmt::format("its IV mode, {}, cannot be foreseen", printable(words.back()));
    }
    const bool several_keys =
        !by_api && words[0].find(':') != std::string::npos && !words[0].ends_with(":1");
    return several_keys ? "its sectors take turns with several keys" : "";
}

}  // namespace gpucrypt::cli
