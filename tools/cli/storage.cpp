// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/storage.h"

#include <fcntl.h>

#include <algorithm>

#include "gpu_worker/support/text.h"
#include "gpu_worker/support/unique_fd.h"
#include "tools/cli/errands.h"
#include "tools/cli/json.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, path, version, cipher, sector_bytes, detached, uuid)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Enough for a disk to spin up.
constexpr std::chrono::seconds patience{10};

u64 big_endian(std::string_view bytes) {
    u64 number = 0;
    for (const char byte : bytes) {
        number = number << 8 | static_cast<u8>(byte);
    }
    return number;
}

std::string until_nul(const std::string& bytes) { return bytes.substr(0, bytes.find('\0')); }

std::string node_of(const fs::path& device) { return "/dev" / device.filename(); }

/// Each errand comes with what to call it if it is late, and what to do with its answer.
class Survey {
public:
    void ask(std::string subject, Errand errand, std::function<void(const std::string&)> use) {
        subjects_.push_back(std::move(subject));
        errands_.push_back(std::move(errand));
        uses_.push_back(std::move(use));
    }

    void run(std::vector<std::string>& silent) const {
        const auto answers = run_errands(errands_, patience);
        for (std::size_t i = 0; i < answers.size(); ++i) {
            if (const auto& text = answers[i].text) {
                uses_[i](*text);
            } else if (answers[i].late && std::ranges::count(silent, subjects_[i]) == 0) {
                silent.push_back(subjects_[i]);
            }
        }
    }

private:
    std::vector<std::string> subjects_;
    std::vector<Errand> errands_;
    std::vector<std::function<void(const std::string&)>> uses_;
};

void ask_for_header(Survey& survey, const std::string& path, std::vector<Header>& headers) {
    const auto errand = [path]() -> std::optional<std::string> {
        const auto header = read_header(path);
        return header ? std::optional(json_text(*header)) : std::nullopt;
    };
    survey.ask(path, errand, [path, &headers](const std::string& text) {
        headers.emplace_back(json::parse(text).get<Header>()).path = path;
    });
}

void describe_volume(Survey& survey, Volume& volume) {
    const fs::path& device = volume.folder;
    volume.physical_block_bytes =
        std::stoul(read_text(device / "queue/physical_block_size").value_or("512"));
    if (volume.sector_bytes != 512 || !list_folder(device / "holders").empty() ||
        volume.suspended) {
        return;
    }
    // For XFS, blkid's BLOCK_SIZE is the sector size, which is the one that matters.
    const auto probe = command({"blkid", "--probe", "--output", "export", node_of(device)});
    survey.ask(node_of(device), probe, [&volume](const std::string& text) {
        for (const std::string& line : split(text, '\n')) {
            const std::string value = line.substr(line.find('=') + 1);
            if (line.starts_with("TYPE=")) {
                volume.file_system = value;
            } else if (line.starts_with("BLOCK_SIZE=")) {
                volume.file_system_unit = std::stoul(value);
            }
        }
    });
}

void match_headers(Storage& storage) {
    for (Volume& volume : storage.volumes) {
        std::error_code gone;
        const auto below = fs::canonical("/sys/dev/block/" + volume.device_number, gone);
        const auto header = std::ranges::find(storage.headers, node_of(below), &Header::path);
        if (header == storage.headers.end()) {
            continue;
        }
        // A disk that was formatted again with a detached header keeps its old one.
        header->detached |= header->uuid != volume.uuid;
        if (!header->detached && volume.segments.size() == 1) {
            volume.header = *header;
        }
    }
}

}  // namespace

std::optional<Header> read_header(const fs::path& path) try {
    constexpr u64 binary_header = 4096;
    constexpr u64 largest_header = 4 << 20;
    const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const auto read_start = [&](std::size_t size) {
        std::string bytes(size, '\0');
        return ::pread(file.get(), bytes.data(), size, 0) > 0 ? bytes : std::string();
    };
    // Positions are those of the LUKS1 and LUKS2 on-disk format specifications.
    const std::string start = read_start(binary_header);
    if (!start.starts_with("LUKS\xba\xbe")) {
        return std::nullopt;
    }
    Header header{path, start[7], ""};
    header.uuid = until_nul(start.substr(168, 40));
    std::erase(header.uuid, '-');
    u64 data_offset = 0;
    if (header.version == 1) {
        header.cipher = until_nul(start.substr(8, 32)) + "-" + until_nul(start.substr(40, 32));
        data_offset = big_endian(start.substr(104, 4)) * 512;
    } else {
        const u64 size = std::clamp(big_endian(start.substr(8, 8)), binary_header, largest_header);
        const json metadata = json::parse(until_nul(read_start(size).substr(binary_header)));
        const json& segment = metadata.at("segments").at("0");
        header.cipher = segment.at("encryption");
        header.sector_bytes = segment.at("sector_size");
        data_offset = std::stoull(segment.at("offset").get<std::string>());
    }
    header.detached =
        data_offset == 0 || data_offset >= static_cast<u64>(::lseek(file.get(), 0, SEEK_END));
    return header;
} catch (const std::exception&) {
    return std::nullopt;  // A damaged header is for cryptsetup to judge.
}

Storage survey_storage(std::vector<Volume> volumes, const std::vector<std::string>& files) {
    Storage storage;
    storage.volumes = std::move(volumes);
    storage.volumes_known =
        ::geteuid() == 0 && std::ranges::count(storage.volumes, "", &Volume::cipher) == 0;

    Survey contents;
    for (const auto& device : list_folder("/sys/class/block")) {
        if (read_text(device / "size") != "0" && !would_block(device)) {
            ask_for_header(contents, node_of(device), storage.headers);
        }
    }
    for (Volume& volume : storage.volumes) {
        describe_volume(contents, volume);
    }
    for (const std::string& file : files) {
        ask_for_header(contents, file, storage.headers);
    }
    contents.run(storage.silent);
    match_headers(storage);
    return storage;
}

}  // namespace gpucrypt::cli
