// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/run_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

constexpr std::string_view run_folder = "/run/gpucrypt-volumes/";

std::string run_path(const std::string& name) { return fmt::format("{}{}", run_folder, name); }

UniqueFd create_run_file(const std::string& name, mode_t mode) {
    const mode_t mask = ::umask(022);
    ::mkdir(run_path("").c_str(), 0755);
    UniqueFd file(::open(run_path(name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
    ::umask(mask);
    checked(file.get(), "write " + run_path(name));
    return file;
}

}  // namespace

// CBOR, since a name may be any bytes and must come back the same.
nlohmann::json read_run_file(const std::string& name) {
    const auto bytes = read_text(run_path(name));
    return bytes ? nlohmann::json::from_cbor(*bytes) : nlohmann::json();
}

void write_run_file(const std::string& name, const nlohmann::json& value) {
    const std::string draft = fmt::format("new.{}", ::getpid());
    const std::string action = "write " + run_path(name);
    Bytes bytes = nlohmann::json::to_cbor(value);
    bytes.push_back('\n');  // read_text() takes one off.
    const UniqueFd file = create_run_file(draft, 0644);
    if (checked(::write(file.get(), bytes.data(), bytes.size()), action) != std::ssize(bytes)) {
        fail("cannot {}: /run is full", action);
    }
    checked(::rename(run_path(draft).c_str(), run_path(name).c_str()), action);
}

UniqueFd lock_run_files() {
    UniqueFd file = create_run_file("lock", 0600);
    checked(::flock(file.get(), LOCK_EX), "lock " + run_path("lock"));
    return file;
}

}  // namespace gpucrypt::cli
