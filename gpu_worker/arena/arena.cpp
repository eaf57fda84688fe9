// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/arena/arena.h"

#include <linux/mempolicy.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include <algorithm>
#include <bit>
#include <thread>

#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

constexpr u64 default_guest_bytes = 32 << 20;
/// Longer than any launch of a worker that was killed.
constexpr auto settling_time = 250ms;

u64 size_of(const gpucrypt_geometry& geometry) { return gpucrypt_layout_of(&geometry).size; }

/// This only makes it faster, so a failure is ignored.
void prefer_node(std::span<u8> memory, int node) {
    std::array<u64, 16> mask{};
    if (node >= 0 && node < static_cast<int>(64 * mask.size()) - 1) {
        mask[node / 64] = u64{1} << node % 64;
        ::syscall(SYS_mbind, memory.data(), memory.size(), MPOL_PREFERRED, mask.data(),
                  64 * mask.size(), 0);
    }
}

/// Returns `bytes`.
u64 require_memory(u64 bytes) {
    if (const u64 limit = spare_memory(); bytes > limit) {
        fail(
            "the arena needs {} MiB that can never be swapped out, and the machine can spare {}: "
            "lower --rings or --ring-depth",
            bytes >> 20, limit >> 20);
    }
    return bytes;
}

}  // namespace

u64 spare_memory() {
    constexpr std::string_view field = "MemAvailable:";
    const std::string text = read_text("/proc/meminfo").value_or("");
    const std::size_t at = text.find(field);
    if (at == std::string::npos) {
        fail("cannot tell how much memory is available: mount /proc");
    }
    return std::stoull(text.substr(at + field.size())) * 1024 / 4 * 3;
}

gpucrypt_geometry complete_geometry(gpucrypt_geometry wanted, u32 rings, u64 budget) {
    gpucrypt_geometry chosen{wanted.ring_count != 0 ? wanted.ring_count : rings,
                             wanted.ring_depth != 0 ? wanted.ring_depth : default_ring_depth,
                             wanted.key_slots != 0 ? wanted.key_slots : default_key_slots, 0};
    if (gpucrypt_geometry_valid(&chosen) == 0) {
        fail(
            "an arena has 1 to {} rings, a depth that is a power of two up to {}, and 1 to {} "
            "key slots",
            GPUCRYPT_MAX_RINGS, GPUCRYPT_MAX_DEPTH, GPUCRYPT_MAX_KEY_SLOTS);
    }
    while (size_of(chosen) > budget && wanted.ring_count == 0 && chosen.ring_count > 1) {
        --chosen.ring_count;
    }
    return chosen;
}

Arena::Arena(const gpucrypt_geometry& geometry, int numa_node)
    : Arena(geometry, require_memory(size_of(geometry)), nullptr, numa_node) {
    std::ranges::fill(bytes(), 0);
}

Arena::Arena(const gpucrypt_geometry& geometry, std::size_t size, std::unique_ptr<ArenaFile> file,
             int numa_node)
    : geometry_(geometry),
      file_(std::move(file)),
      mapping_(size, file_ ? file_->descriptor() : -1) {
    prefer_node(bytes(), numa_node);
}

Arena Arena::in_file(const std::filesystem::path& path, const gpucrypt_geometry& wanted,
                     int numa_node) {
    auto file = std::make_unique<ArenaFile>(path);
    u64 size = file->size();
    const auto geometry =
        complete_geometry(wanted, most_useful_rings, size != 0 ? size : default_guest_bytes);
    if (size == 0) {
        // A PCI device's memory is a power of two, and QEMU is told that size.
        size = std::max<u64>(std::bit_ceil(size_of(geometry)), default_guest_bytes);
    } else if (size < size_of(geometry) || !std::has_single_bit(size)) {
        fail("{} has {} bytes; it needs a power of two, and at least {}", path.string(), size,
             size_of(geometry));
    } else {
        file->refuse_other_content();
        std::this_thread::sleep_for(settling_time);
    }
    require_memory(size - std::min(size, file->allocated()));
    // The mapping comes first, since it carries the choice of node.
    Arena arena(geometry, size, std::move(file), numa_node);
    arena.file_->allocate(size);
    arena.stamp();
    return arena;
}

bool Arena::wipe_if_abandoned(const std::filesystem::path& path) {
    const ArenaFile file(path);
    return file.size() == 0 || file.wipe_if_unused(Mapping(file.size(), file.descriptor()).bytes());
}

ArenaId Arena::stamp() {
    ArenaId id{};
    checked(::getrandom(id.data(), id.size(), 0), "get random bytes");
    control().magic = GPUCRYPT_MAGIC;
    std::ranges::copy(id, control().arena_id);
    return id;
}

}  // namespace gpucrypt
