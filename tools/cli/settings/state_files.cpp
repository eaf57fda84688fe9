// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/settings/state_files.h"

#include <fcntl.h>
#include <sys/file.h>

#include "gpu_worker/support/text.h"
#include "tools/cli/support/files.h"

namespace gpucrypt::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* run_folder = "/run/gpucrypt-volumes";
constexpr const char* known_names_path = "/var/lib/gpucrypt/known-names";

// CBOR, since a name may be any bytes and must come back the same.
nlohmann::json read_value(const fs::path& path) {
    const auto bytes = read_text(path);
    return bytes ? nlohmann::json::from_cbor(*bytes) : nlohmann::json();
}

void write_value(const fs::path& path, const nlohmann::json& value) {
    std::string bytes;
    nlohmann::json::to_cbor(value, bytes);
    // read_text() takes a newline off.
    replace_file(path, bytes + '\n', Durability::until_reboot);
}

}  // namespace

nlohmann::json read_state_file(const std::string& name) {
    return read_value(fs::path(run_folder) / name);
}

void write_state_file(const std::string& name, const nlohmann::json& value) {
    write_value(fs::path(run_folder) / name, value);
}

// This needs no room in /run, so a `never` takes effect even if that is full.
UniqueFd lock_state_files() {
    UniqueFd file(::open("/dev/gpucrypt", O_RDONLY | O_CLOEXEC));
    checked(::flock(checked(file.get(), "open /dev/gpucrypt"), LOCK_EX), "lock /dev/gpucrypt");
    return file;
}

std::set<std::string> read_known_names() {
    try {
        return read_value(known_names_path).get<std::set<std::string>>();
    } catch (const nlohmann::json::exception&) {
        return {};
    }
}

void write_known_names(const std::set<std::string>& names) {
    try {
        write_value(known_names_path, names);
    } catch (const std::runtime_error&) {
        // It is read-only early in a boot. The next event tries again.
    }
}

}  // namespace gpucrypt::cli
