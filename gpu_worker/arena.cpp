// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/arena.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/mempolicy.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <bit>
#include <thread>

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

/// With their queues, seven rings of the default depth fit in 32 MiB.
constexpr u32 default_guest_rings = 7;
constexpr u64 default_guest_bytes = 32 << 20;
/// Longer than any launch of a worker that was killed.
constexpr auto settling_time = 250ms;

u64 size_of(const gpucrypt_geometry& geometry) { return gpucrypt_layout_of(&geometry).size; }

/// Only a gain in speed, so a failure is ignored.
void prefer_node(std::span<u8> memory, int node) {
    std::array<u64, 16> mask{};
    if (node >= 0 && node < static_cast<int>(64 * mask.size()) - 1) {
        mask[node / 64] = u64{1} << node % 64;
        ::syscall(SYS_mbind, memory.data(), memory.size(), MPOL_PREFERRED, mask.data(),
                  64 * mask.size(), 0);
    }
}

struct stat inspect(const Descriptor& file, const std::string& name) {
    struct stat status {};
    struct statfs system {};
    checked(::fstat(file.get(), &status), "inspect " + name);
    checked(::fstatfs(file.get(), &system), "inspect " + name);
    if (!S_ISREG(status.st_mode) || system.f_type != TMPFS_MAGIC) {
        fail("{} is not a file on a tmpfs, and keys must stay off disks: use /dev/shm", name);
    }
    if (status.st_uid != ::geteuid()) {
        fail("{} belongs to another user: run the worker as the user that QEMU runs as", name);
    }
    if ((status.st_mode & S_IRWXO) != 0) {
        fail("every user can open {}, which is to hold keys: run 'chmod o= {}'", name, name);
    }
    return status;
}

Descriptor open_locked(const std::filesystem::path& path) {
    constexpr int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    Descriptor file(::open(path.c_str(), flags | O_CREAT | O_EXCL, 0600));
    const bool created = static_cast<bool>(file);
    if (!created && errno == EEXIST) {
        file = Descriptor(::open(path.c_str(), flags));
    }
    checked(file.get(), "open " + path.string());
    try {
        inspect(file, path);
    } catch (const std::runtime_error&) {
        if (created) {
            ::unlink(path.c_str());
        }
        throw;
    }
    if (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
        fail("another worker uses {}: give each guest an arena of its own", path.string());
    }
    return file;
}

/// The module would wipe whatever it was given, so take only zeros or an earlier arena.
void refuse_other_content(const Descriptor& file, const std::string& name) {
    std::array<u64, GPUCRYPT_PAGE / sizeof(u64)> page{};
    checked(::pread(file.get(), page.data(), sizeof page, 0), "read " + name);
    if (page[0] != GPUCRYPT_MAGIC && page != decltype(page){}) {
        fail("{} holds something other than an arena: name a new file", name);
    }
}

}  // namespace

gpucrypt_geometry complete_geometry(gpucrypt_geometry wanted, u32 rings, u64 budget) {
    constexpr u32 least_depth = GPUCRYPT_MAX_REQUEST / GPUCRYPT_PAGE;
    gpucrypt_geometry chosen{wanted.ring_count != 0 ? wanted.ring_count : rings,
                             wanted.ring_depth != 0 ? wanted.ring_depth : default_ring_depth,
                             wanted.key_slots != 0 ? wanted.key_slots : default_key_slots, 0};
    if (gpucrypt_geometry_valid(&chosen) == 0) {
        fail(
            "an arena has 1 to {} rings, a depth that is a power of two up to {}, and 1 to {} "
            "key slots",
            GPUCRYPT_MAX_RINGS, GPUCRYPT_MAX_DEPTH, GPUCRYPT_MAX_KEY_SLOTS);
    }
    while (size_of(chosen) > budget && wanted.ring_depth == 0 && chosen.ring_depth > least_depth) {
        chosen.ring_depth /= 2;
    }
    while (size_of(chosen) > budget && wanted.ring_count == 0 && chosen.ring_count > 1) {
        --chosen.ring_count;
    }
    return chosen;
}

Arena::Arena(const gpucrypt_geometry& geometry, int numa_node)
    : Arena(geometry, size_of(geometry), Descriptor(), numa_node) {}

Arena::Arena(const gpucrypt_geometry& geometry, std::size_t size, Descriptor file, int numa_node)
    : geometry_(geometry), file_(std::move(file)), mapping_(size, file_.get()) {
    prefer_node(bytes(), numa_node);
}

Arena Arena::in_file(const std::filesystem::path& path, const gpucrypt_geometry& wanted,
                     int numa_node) {
    Descriptor file = open_locked(path);
    u64 size = inspect(file, path).st_size;
    const auto geometry =
        complete_geometry(wanted, default_guest_rings, size != 0 ? size : default_guest_bytes);
    if (size == 0) {
        size = std::bit_ceil(size_of(geometry));  // As a PCI device's memory must be.
        checked(::ftruncate(file.get(), static_cast<off_t>(size)), "resize " + path.string());
    } else if (size < size_of(geometry) || !std::has_single_bit(size)) {
        fail("{} has {} bytes; it needs a power of two, and at least {}", path.string(), size,
             size_of(geometry));
    } else {
        refuse_other_content(file, path);
        std::this_thread::sleep_for(settling_time);
    }
    Arena arena(geometry, size, std::move(file), numa_node);
    // A tmpfs that fills up later would kill the worker and the guest with SIGBUS.
    if (::fallocate(arena.file_.get(), 0, 0, static_cast<off_t>(size)) != 0 && errno == ENOSPC) {
        fail("the tmpfs of {} has no room for {} MiB: enlarge it", path.string(), size >> 20);
    }
    arena.stamp();
    return arena;
}

ArenaId Arena::stamp() {
    ArenaId id{};
    checked(::getrandom(id.data(), id.size(), 0), "get random bytes");
    control().magic = GPUCRYPT_MAGIC;
    std::ranges::copy(id, control().arena_id);
    return id;
}

}  // namespace gpucrypt
