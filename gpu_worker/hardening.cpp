// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/hardening.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "gpu_worker/support/descriptor.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt {
namespace {

bool escape_oom_killer() {
    constexpr std::string_view never = "-1000";
    const Descriptor file(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
    return file && ::write(file.get(), never.data(), never.size()) > 0;
}

}  // namespace

Hardening::Hardening() {
    // Else our allocations could wait for a write that waits for us.
    if (::prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0) != 0) {
        missing_.emplace_back("write-back protection");
    }
    if (!escape_oom_killer()) {
        missing_.emplace_back("OOM protection");
    }
    const rlimit none{0, 0};
    checked(::setrlimit(RLIMIT_CORE, &none), "turn off core dumps");
    checked(::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "turn off core dumps");
}

void Hardening::lock_memory() {
    if (::mlockall(MCL_CURRENT | MCL_FUTURE) != 0) {
        missing_.emplace_back("locked memory");
    }
    if (!missing_.empty()) {
        log("running without {}: grant CAP_SYS_RESOURCE and CAP_IPC_LOCK",
            fmt::join(missing_, ", "));
    }
}

}  // namespace gpucrypt
