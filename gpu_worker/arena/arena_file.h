/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// The tmpfs file behind a guest's arena. It will hold keys, and a guest may be using it already.
#pragma once

#include <cstdint>
#include <filesystem>

#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt {

class ArenaFile {
public:
    /// Opens or creates it, and locks it against other workers.
    explicit ArenaFile(std::filesystem::path path);
    ArenaFile(const ArenaFile&) = delete;
    ArenaFile& operator=(const ArenaFile&) = delete;
    /// Without keep(), this removes a file that it created and empties one that was empty.
    ~ArenaFile();

    [[nodiscard]] int descriptor() const { return file_.get(); }
    /// Its size when it was opened.
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// The memory that it has already.
    [[nodiscard]] std::uint64_t allocated() const { return allocated_; }

    /// The module would wipe whatever it was given, so this throws unless the file starts with
    /// zeros or with an earlier arena.
    void refuse_other_content() const;

    /// Gives it all of its memory now: a tmpfs that filled up later would kill the worker and the
    /// guest with SIGBUS.
    void allocate(std::uint64_t size);

    /// Clears `mapped`, which is this file's memory, unless another process has the file open or
    /// mapped. Returns false if one has.
    [[nodiscard]] bool wipe_if_unused(std::span<std::uint8_t> mapped) const;

    /// Call it once a guest may have the file.
    void keep() { kept_ = true; }

private:
    void inspect();

    std::filesystem::path path_;
    UniqueFd file_;
    std::uint64_t size_ = 0;
    std::uint64_t allocated_ = 0;
    bool created_ = false;
    bool kept_ = false;
};

}  // namespace gpucrypt
