/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// Makes a process safe in the write-back path. A protection that is refused is not fatal:
// the module's time-out still bounds the harm.
//
// A protected process cannot be killed for memory, nor free any by writing to a disk, so one that
// takes too much stops the machine. Until it has all of its memory, it is therefore the first
// that the kernel would kill.
#pragma once

#include <string>
#include <vector>

#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt {

class Hardening {
public:
    /// Make it before any thread starts, since threads inherit its settings.
    Hardening();

    /// Call it once everything is loaded and allocated. It logs what protection is missing.
    void lock_memory();

private:
    UniqueFd oom_score_;
    std::vector<std::string> missing_;
};

/// While it lasts, this thread's allocations may write to disks and wake the OOM killer.
/// The thread must not be serving, nor start other threads.
class OrdinaryAllocations {
public:
    OrdinaryAllocations();
    OrdinaryAllocations(const OrdinaryAllocations&) = delete;
    OrdinaryAllocations& operator=(const OrdinaryAllocations&) = delete;
    ~OrdinaryAllocations();
};

}  // namespace gpucrypt
