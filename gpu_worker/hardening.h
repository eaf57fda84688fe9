// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Makes a process safe in the write-back path. A protection that is refused is not fatal:
// the module's time-out still bounds the harm.
#pragma once

#include <string>
#include <vector>

namespace gpucrypt {

class Hardening {
public:
    /// Make it before any thread starts, since threads inherit its settings.
    Hardening();

    /// Call it once everything is loaded and allocated. It logs what protection is missing.
    void lock_memory();

private:
    std::vector<std::string> missing_;
};

}  // namespace gpucrypt
