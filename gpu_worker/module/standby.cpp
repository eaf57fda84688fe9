// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/standby.h"

#include <sys/prctl.h>

#include <cstdlib>

#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

/// Traffic is heavy once it is this far ahead of a trickle.
constexpr u64 heavy_bytes = 32 << 20;
constexpr u64 trickle_bytes_per_interval = 1 << 20;

/// Holds the count of fruitless tries, a space, and the process's name.
constexpr const char* standby_variable = "GPUCRYPT_STANDBY";

}  // namespace

bool GainWatch::gives_up(const gpucrypt_usage& usage, Clock::time_point now) {
    const gpucrypt_usage before = std::exchange(last_, usage);
    due_ = now + period_;
    return std::exchange(started_, true) && usage.offload != GPUCRYPT_OFFLOAD_ALWAYS &&
           usage.auto_served == before.auto_served && usage.selftests == before.selftests;
}

bool DemandWatch::wants_gpu(const gpucrypt_usage& usage, Clock::time_point now) {
    const gpucrypt_usage before = std::exchange(last_, usage);
    excess_ = std::min<u64>(excess_ + usage.bytes - before.bytes, 2 * heavy_bytes);
    excess_ -= std::min(excess_, trickle_bytes_per_interval);
    const bool heavy = excess_ >= heavy_bytes && now >= rested_;
    return usage.paused == 0 && (before.paused != 0 || usage.offload == GPUCRYPT_OFFLOAD_ALWAYS ||
                                 usage.selftests != before.selftests ||
                                 (usage.offload == GPUCRYPT_OFFLOAD_AUTO && heavy));
}

bool stand_by(Duration delay, const StopSignal& stop) {
    ModuleDevice device;
    DemandWatch watch(device.usage(), Clock::now() + delay);
    device.announce_standby();
    notify_supervisor("READY=1\nSTATUS=on standby, with the GPU released");
    while (!stop.arrives_within(DemandWatch::interval)) {
        if (watch.wants_gpu(device.usage(), Clock::now())) {
            return true;
        }
    }
    return false;
}

void restart_on_standby(FruitlessTries tries) {
    const std::string name = read_text("/proc/self/comm").value();
    ::setenv(standby_variable, fmt::format("{} {}", tries.count(), name).c_str(), 1);

    std::string words = read_text("/proc/self/cmdline").value();
    std::vector<char*> arguments;
    for (std::size_t at = 0; at < words.size(); at = words.find('\0', at) + 1) {
        arguments.push_back(&words[at]);
    }
    arguments.push_back(nullptr);

    // Not all of the driver's descriptors close on exec by themselves.
    ::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    ::execv("/proc/self/exe", arguments.data());
    fail("cannot restart to release the GPU: {}", describe_errno());
}

std::optional<FruitlessTries> restarted_on_standby() {
    const char* state = std::getenv(standby_variable);
    if (state == nullptr) {
        return std::nullopt;
    }
    char* name = nullptr;
    const FruitlessTries tries(std::strtoul(state, &name, 10));
    // The kernel has just named the process "exe".
    if (*name == ' ') {
        ::prctl(PR_SET_NAME, name + 1, 0, 0, 0);
    }
    return tries;
}

}  // namespace gpucrypt
