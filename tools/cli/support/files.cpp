// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/support/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt::cli {

void replace_file(const std::filesystem::path& path, std::string_view bytes,
                  Durability durability) {
    const std::filesystem::path real = std::filesystem::weakly_canonical(path);
    const std::filesystem::path draft = real.parent_path() / fmt::format(".new.{}", ::getpid());
    const std::string action = "write " + path.string();
    const bool sync = durability == Durability::on_disk;
    std::error_code ignored;
    const mode_t mask = ::umask(022);
    std::filesystem::create_directories(real.parent_path(), ignored);
    const UniqueFd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
    ::umask(mask);
    try {
        checked(file.get(), action);
        if (struct stat old{}; ::stat(real.c_str(), &old) == 0) {
            checked(::fchown(file.get(), old.st_uid, old.st_gid), action);
            checked(::fchmod(file.get(), old.st_mode), action);
        }
        if (::write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
            (sync && ::fsync(file.get()) != 0)) {
            fail("cannot {}: its file system is full or faulty", action);
        }
        checked(::rename(draft.c_str(), real.c_str()), action);
    } catch (const std::runtime_error&) {
        ::unlink(draft.c_str());
        throw;
    }
    if (sync) {
        checked(::fsync(UniqueFd(::open(real.parent_path().c_str(), O_RDONLY | O_CLOEXEC)).get()),
                action);
    }
}

}  // namespace gpucrypt::cli
