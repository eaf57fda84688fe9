// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/facts.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>

#include "gpu_worker/engine.h"
#include "gpu_worker/guest/protocol.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

/// What a fixed command prints, if it succeeds.
std::optional<std::string> output_of(const std::string& command) {
    // NOLINTNEXTLINE(cert-env33-c): no part of it comes from outside.
    FILE* pipe = ::popen(("PATH=$PATH:/usr/sbin:/sbin " + command + " 2>/dev/null").c_str(), "re");
    if (pipe == nullptr) {
        return std::nullopt;
    }
    std::string text;
    for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) {
        text += static_cast<char>(byte);
    }
    return ::pclose(pipe) == 0 ? std::optional(text) : std::nullopt;
}

bool secure_boot_is_on() {
    // Four bytes of attributes, then the value.
    const auto variable =
        read_text("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");
    return variable && variable->size() == 5 && variable->back() == 1;
}

/// Reading a suspended volume, or anything on top of one, would block until it resumes.
bool is_readable(const std::filesystem::path& device) {
    return read_text(device / "dm/suspended") != "1" &&
           std::ranges::all_of(list_folder(device / "slaves"), is_readable);
}

std::vector<std::string> block_devices() {
    std::vector<std::string> paths;
    for (const auto& device : list_folder("/sys/class/block")) {
        if (read_text(device / "size") != "0" && is_readable(device)) {
            paths.push_back("/dev" / device.filename());
        }
    }
    return paths;
}

}  // namespace

std::vector<Volume> parse_volumes(const std::string& tables) {
    constexpr std::string_view sector_option = "sector_size:";
    std::vector<Volume> volumes;
    for (const std::string& line : split(tables, '\n')) {
        // NAME: START LENGTH crypt CIPHER KEY IV_OFFSET DEVICE OFFSET [COUNT OPTION...]
        const std::size_t colon = line.find(": ");
        const auto words = split(line.substr(colon + 1), ' ');
        if (colon == std::string::npos || words.size() < 4 || words[2] != "crypt") {
            continue;
        }
        Volume& volume = volumes.emplace_back(Volume{line.substr(0, colon), words[3]});
        for (const std::string& word : words) {
            if (word.starts_with(sector_option)) {
                volume.sector_bytes = std::stoul(word.substr(sector_option.size()));
            }
        }
    }
    return volumes;
}

bool header_names_driver(const std::filesystem::path& path) {
    constexpr std::size_t binary_header = 4096;
    constexpr std::size_t largest_header = 4 << 20;
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const auto read_start = [&](std::size_t size) {
        std::string bytes(size, '\0');
        return ::pread(file.get(), bytes.data(), size, 0) > 0 ? bytes : std::string();
    };
    // The magic number, a 16-bit version, then LUKS1's cipher name or LUKS2's header size.
    const std::string start = read_start(binary_header);
    if (!start.starts_with("LUKS\xba\xbe")) {
        return false;
    }
    if (start[7] == 1) {
        return std::string_view(start).substr(8).starts_with("capi:gpu");
    }
    u64 size = 0;
    std::memcpy(&size, &start[8], sizeof size);
    return read_start(std::min<u64>(be64toh(size), largest_header))
               .find("\"capi:gpu-", binary_header) != std::string::npos;
}

Facts gather_facts(const std::vector<std::string>& headers) {
    Facts facts;
    utsname system{};
    ::uname(&system);
    facts.kernel = system.release;
    facts.module = read_snapshot();
    facts.module_installed = facts.module || output_of("modinfo gpucrypt");
    facts.secure_boot = secure_boot_is_on();
    facts.has_guest_port = std::ranges::any_of(
        list_folder("/sys/class/virtio-ports"),
        [](const auto& port) { return read_text(port / "name") == guest::port_name; });
    facts.gpu_obstacle = cuda_obstacle(0);

    const auto tables = output_of("dmsetup table --target crypt");
    facts.volumes_known =
        tables || (::geteuid() == 0 && !read_text("/sys/class/misc/device-mapper/dev"));
    facts.volumes = parse_volumes(tables.value_or(""));
    for (const auto& paths : {block_devices(), headers}) {
        std::ranges::copy_if(paths, std::back_inserter(facts.headers_naming_driver),
                             header_names_driver);
    }
    return facts;
}

}  // namespace gpucrypt::cli
