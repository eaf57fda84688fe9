// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/hardening.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "gpu_worker/support/program.h"

namespace gpucrypt {
namespace {

bool set_oom_score(const UniqueFd& file, std::string_view score) {
    return file && ::pwrite(file.get(), score.data(), score.size(), 0) > 0;
}

/// A flusher's allocations never wait for a write, which might be waiting for it.
bool set_io_flusher(bool on) { return ::prctl(PR_SET_IO_FLUSHER, on ? 1 : 0, 0, 0, 0) == 0; }

}  // namespace

OrdinaryAllocations::OrdinaryAllocations() { set_io_flusher(false); }

OrdinaryAllocations::~OrdinaryAllocations() { set_io_flusher(true); }

// The file is opened now because only root can once the process is not dumpable.
Hardening::Hardening() : oom_score_(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC)) {
    if (!set_io_flusher(true)) {
        missing_.emplace_back("write-back protection");
    }
    set_oom_score(oom_score_, "1000");
    const rlimit none{0, 0};
    checked(::setrlimit(RLIMIT_CORE, &none), "turn off core dumps");
    checked(::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "turn off core dumps");
}

void Hardening::lock_memory() {
    if (const OrdinaryAllocations ordinary; ::mlockall(MCL_CURRENT | MCL_FUTURE) != 0) {
        missing_.emplace_back("locked memory");
    }
    if (!set_oom_score(oom_score_, "-1000")) {
        set_oom_score(oom_score_, "0");
        missing_.emplace_back("OOM protection");
    }
    if (!missing_.empty()) {
        log("running without {}: grant CAP_SYS_RESOURCE and CAP_IPC_LOCK",
            fmt::join(missing_, ", "));
    }
}

}  // namespace gpucrypt
