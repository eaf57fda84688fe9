// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The memory that a worker shares with the module, or with a self-test in its place.
#pragma once

#include <array>
#include <filesystem>

#include "crypto_provider/uapi/gpucrypt.h"
#include "ctr_xts_kernels/block.h"
#include "gpu_worker/arena/arena_file.h"
#include "gpu_worker/support/mapping.h"

namespace gpucrypt {

using ArenaId = std::array<u8, sizeof(gpucrypt_control::arena_id)>;

/// The dispatcher polls this many rings in one read.
inline constexpr u32 most_useful_rings = 32;
/// This depth keeps the GPU far enough ahead of a CPU, and a ring in that CPU's cache.
inline constexpr u32 default_ring_depth = 32;
inline constexpr u32 default_key_slots = 256;

/// The most that an arena may take: three quarters of the memory that is available now.
u64 spare_memory();

/// Fills in the fields of `wanted` that are zero, keeping the arena within `budget` bytes.
gpucrypt_geometry complete_geometry(gpucrypt_geometry wanted, u32 rings, u64 budget);

class Arena {
public:
    /// In this process's memory, on `numa_node` unless that is negative.
    Arena(const gpucrypt_geometry& geometry, int numa_node);

    /// In a tmpfs file that a guest maps too. An empty or missing file gets the size that
    /// `wanted` needs; any other keeps its size and its contents, since a guest may be using it.
    static Arena in_file(const std::filesystem::path& path, const gpucrypt_geometry& wanted,
                         int numa_node);

    /// Leaves the file in place when the arena goes. Call it once a guest may have the file.
    void keep_file() { file_->keep(); }

    /// A guest that crashes leaves its keys in the file. This clears them, and returns true, if
    /// QEMU has gone too. Any sooner, the guest's module could take that for a wrong result.
    [[nodiscard]] bool wipe_if_abandoned() const { return file_ && file_->wipe_if_unused(bytes()); }
    /// The same for a worker on standby, which has let go of its arena.
    [[nodiscard]] static bool wipe_if_abandoned(const std::filesystem::path& path);

    [[nodiscard]] std::span<u8> bytes() const { return mapping_.bytes(); }
    /// The largest geometry that fits. A guest may use fewer rings.
    [[nodiscard]] const gpucrypt_geometry& geometry() const { return geometry_; }
    [[nodiscard]] gpucrypt_control& control() const {
        return *reinterpret_cast<gpucrypt_control*>(bytes().data());
    }

    /// Writes the magic number and a new random id, by which the module knows the arena.
    ArenaId stamp();

private:
    Arena(const gpucrypt_geometry& geometry, std::size_t size, std::unique_ptr<ArenaFile> file,
          int numa_node);

    gpucrypt_geometry geometry_;
    std::unique_ptr<ArenaFile> file_;
    Mapping mapping_;
};

}  // namespace gpucrypt
