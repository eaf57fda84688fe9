// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/arena/arena_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <csignal>
#include <cstring>

#include "crypto_provider/uapi/gpucrypt.h"

namespace gpucrypt {

ArenaFile::ArenaFile(std::filesystem::path path) : path_(std::move(path)) {
    constexpr int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    file_ = UniqueFd(::open(path_.c_str(), flags | O_CREAT | O_EXCL, 0600));
    created_ = static_cast<bool>(file_);
    if (!created_ && errno == EEXIST) {
        file_ = UniqueFd(::open(path_.c_str(), flags));
    }
    checked(file_.get(), "open " + path_.string());
    if (::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
        fail("another worker uses {}: give each guest an arena of its own", path_.string());
    }
    try {
        inspect();
    } catch (const std::runtime_error&) {
        if (created_) {
            ::unlink(path_.c_str());
        }
        throw;
    }
}

ArenaFile::~ArenaFile() {
    if (kept_ || size_ != 0) {
        return;
    }
    [[maybe_unused]] const int undone =
        created_ ? ::unlink(path_.c_str()) : ::ftruncate(file_.get(), 0);
}

void ArenaFile::inspect() {
    const std::string name = path_;
    struct stat status {};
    struct statfs system {};
    checked(::fstat(file_.get(), &status), "inspect " + name);
    checked(::fstatfs(file_.get(), &system), "inspect " + name);
    if (!S_ISREG(status.st_mode) || system.f_type != TMPFS_MAGIC) {
        fail("{} is not a file on a tmpfs, and keys must stay off disks: use /dev/shm", name);
    }
    if (status.st_uid != ::geteuid()) {
        fail("{} belongs to another user: run the worker as the user that QEMU runs as", name);
    }
    if ((status.st_mode & S_IRWXO) != 0) {
        fail("every user can open {}, which is to hold keys: run 'chmod o= {}'", name, name);
    }
    size_ = status.st_size;
    allocated_ = status.st_blocks * S_BLKSIZE;
}

void ArenaFile::refuse_other_content() const {
    std::array<std::uint64_t, GPUCRYPT_PAGE / sizeof(std::uint64_t)> page{};
    checked(::pread(file_.get(), page.data(), sizeof page, 0), "read " + path_.string());
    if (page[0] != GPUCRYPT_MAGIC && page != decltype(page){}) {
        fail("{} holds something other than an arena: name a new file", path_.string());
    }
}

// The kernel grants a write lease only on a file that nobody else has. An open meanwhile waits
// until we give it back, and sends us a signal, for which SIGURG is a harmless choice.
bool ArenaFile::wipe_if_unused(std::span<std::uint8_t> mapped) const {
    ::fcntl(file_.get(), F_SETSIG, SIGURG);
    if (::fcntl(file_.get(), F_SETLEASE, F_WRLCK) != 0) {
        return false;
    }
    ::explicit_bzero(mapped.data(), mapped.size());
    ::fcntl(file_.get(), F_SETLEASE, F_UNLCK);
    return true;
}

void ArenaFile::allocate(std::uint64_t size) {
    // The file grows only if this succeeds, so not even a kill leaves it too large.
    const int result = ::fallocate(file_.get(), 0, 0, static_cast<off_t>(size));
    if (result != 0 && errno == ENOSPC) {
        fail("the tmpfs of {} has no room for {} MiB: enlarge it, or {}", path_.string(),
             size >> 20,
             size_ == 0 ? "name a file on another" : "delete the file if no guest has it");
    }
    checked(result, "allocate " + path_.string());
}

}  // namespace gpucrypt
