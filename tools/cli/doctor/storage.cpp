// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/doctor/storage.h"

#include <fcntl.h>
#include <libcryptsetup.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/text.h"
#include "gpu_worker/support/unique_fd.h"
#include "tools/cli/settings/lookup.h"
#include "tools/cli/support/json.h"
#include "tools/cli/support/queries.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Header, path, version, cipher, sector_bytes, detached, uuid,
                                   key_bytes)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

void read_headers(Storage& storage, const std::vector<std::string>& files) {
    std::vector<Query> queries;
    queries.reserve(files.size());
    for (const std::string& file : files) {
        queries.emplace_back([&file]() -> std::optional<std::string> {
            const auto header = read_header(file);
            return header ? std::optional(json_text(*header)) : std::nullopt;
        });
    }
    const auto answers = run_queries(queries, spin_up_patience);
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (const auto& text = answers[i].text) {
            storage.headers.emplace_back(json::parse(*text).get<Header>()).path = files[i];
        } else if (answers[i].late) {
            storage.silent.push_back(files[i]);
        }
    }
}

/// Those that have requests in flight, and finish none of them.
std::vector<std::string> stuck_volumes(std::vector<Volume> volumes) {
    const auto moves = [](const Volume& earlier) {
        const auto now = read_volume(earlier.device);
        return !earlier.owner.empty() || !now || now->in_flight == 0 || now->io != earlier.io;
    };
    for (const auto deadline = Clock::now() + spin_up_patience;
         std::erase_if(volumes, moves), !volumes.empty() && Clock::now() < deadline;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    std::vector<std::string> names;
    std::ranges::transform(volumes, std::back_inserter(names), &Volume::name);
    return names;
}

}  // namespace

// Its header is on the device below if that was read, or if udev saw the volume's UUID there.
void match_header(Volume& volume, std::vector<Header>& headers) {
    const auto below = Device::in("/sys/dev/block/" + volume.device_number);
    if (!below || !volume.kind.starts_with("LUKS")) {
        return;
    }
    const auto is_below = [&](const Header& read) {
        return devices_at(read.path).contains(*below);
    };
    for (Header& read : headers) {
        read.detached |= read.uuid == volume.uuid && !is_below(read);
    }
    auto header = std::ranges::find_if(headers, is_below);
    if (header == headers.end()) {
        if (!devices_called("UUID=" + volume.uuid, {}).contains(*below)) {
            return;
        }
        header =
            headers.insert(header, {below->node(), volume.kind == "LUKS1" ? 1 : 2, volume.cipher,
                                    volume.sector_bytes, false, volume.uuid, volume.key_bytes});
    }
    // A disk that was formatted again with a detached header keeps its old one.
    header->detached |= header->uuid != volume.uuid;
    if (!header->detached && volume.segments.size() == 1) {
        volume.header = *header;
    }
}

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
    header.key_bytes = std::max(::crypt_get_volume_key_size(device), 0);
    header.uuid = text(::crypt_get_uuid(device));
    std::erase(header.uuid, '-');
    const u64 data_offset = ::crypt_get_data_offset(device) * 512;
    header.detached = data_offset == 0 || data_offset >= static_cast<u64>(size);
    return header;
}

Storage survey_storage(std::vector<Volume> volumes, const std::vector<std::string>& files) {
    Storage storage;
    storage.volumes = std::move(volumes);
    storage.opened = group_volumes(storage.volumes);
    storage.volumes_known =
        ::geteuid() == 0 && std::ranges::count(storage.volumes, "", &Volume::cipher) == 0;

    storage.silent = stuck_volumes(storage.volumes);
    read_headers(storage, files);
    for (Volume& volume : storage.volumes) {
        std::istringstream(volume.device.attribute("queue/physical_block_size")) >>
            volume.physical_block_bytes;
        volume.file_system = file_system_on(volume.device);
        match_header(volume, storage.headers);
        for (const Device& below : with_all_below({volume.device})) {
            if (volume.owner.empty() && below.attribute("dm/suspended") == "1") {
                storage.suspended[volume.name] = unescaped(below.attribute("dm/name"));
            }
        }
    }
    return storage;
}

}  // namespace gpucrypt::cli
