// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/storage.h"

#include <fcntl.h>
#include <libcryptsetup.h>

#include <algorithm>

#include "gpu_worker/support/text.h"
#include "gpu_worker/support/unique_fd.h"
#include "tools/cli/json.h"
#include "tools/cli/queries.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, path, version, cipher, sector_bytes, detached, uuid)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// Enough for a disk to spin up.
constexpr std::chrono::seconds spin_up_patience{10};

std::string node_of(const fs::path& device) { return "/dev" / device.filename(); }

/// Each query comes with what to call it if it is late, and what to do with its answer.
class Survey {
public:
    void ask(std::string subject, Query query, std::function<void(const std::string&)> use) {
        subjects_.push_back(std::move(subject));
        queries_.push_back(std::move(query));
        uses_.push_back(std::move(use));
    }

    void run(std::vector<std::string>& silent) const {
        const auto answers = run_queries(queries_, spin_up_patience);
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
    std::vector<Query> queries_;
    std::vector<std::function<void(const std::string&)>> uses_;
};

void ask_for_header(Survey& survey, const std::string& path, std::vector<Header>& headers) {
    const auto query = [path]() -> std::optional<std::string> {
        const auto header = read_header(path);
        return header ? std::optional(json_text(*header)) : std::nullopt;
    };
    survey.ask(path, query, [path, &headers](const std::string& text) {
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

std::optional<Header> read_header(const fs::path& path) {
    // libcryptsetup's own open would wait for a FIFO's writer, and close a drive's tray.
    const UniqueFd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const off_t size = ::lseek(file.get(), 0, SEEK_END);
    // Without locks it needs no root, and never repairs a header.
    ::crypt_metadata_locking(nullptr, 0);
    ::crypt_set_log_callback(
        nullptr, [](int, const char*, void*) {}, nullptr);
    crypt_device* device = nullptr;
    if (size <= 0 || ::crypt_init(&device, path.c_str()) != 0) {
        return std::nullopt;
    }
    const std::unique_ptr<crypt_device, decltype(&::crypt_free)> owner(device, ::crypt_free);
    if (::crypt_load(device, CRYPT_LUKS, nullptr) != 0) {
        return std::nullopt;  // A damaged header is for cryptsetup to judge.
    }
    const auto text = [](const char* given) { return std::string(given ? given : ""); };
    Header header{path, text(::crypt_get_type(device)) == CRYPT_LUKS1 ? 1 : 2,
                  text(::crypt_get_cipher(device)) + "-" + text(::crypt_get_cipher_mode(device))};
    header.sector_bytes = ::crypt_get_sector_size(device);
    header.uuid = text(::crypt_get_uuid(device));
    std::erase(header.uuid, '-');
    const u64 data_offset = ::crypt_get_data_offset(device) * 512;
    header.detached = data_offset == 0 || data_offset >= static_cast<u64>(size);
    return header;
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
