// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/standby.h"

#include <sys/prctl.h>

#include <cstdlib>

#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

constexpr Duration poll_interval = 1s;
/// Traffic is heavy once it is this far ahead of a trickle.
constexpr u64 heavy_bytes = 32 << 20;
constexpr u64 trickle_bytes_per_poll = 1 << 20;

/// Holds the count of fruitless tries, a space, and the process's name.
constexpr const char* standby_variable = "GPUCRYPT_STANDBY";

}  // namespace

bool GainWatch::gives_up(ModuleDevice& device) {
    if (started_ && time_left() != Duration::zero()) {
        return false;
    }
    const gpucrypt_usage before = std::exchange(last_, device.usage());
    due_ = Clock::now() + period_;
    return std::exchange(started_, true) && last_.offload != GPUCRYPT_OFFLOAD_ALWAYS &&
           last_.auto_served == before.auto_served && last_.selftests == before.selftests;
}

bool stand_by(Duration pause, const StopSignal& stop) {
    ModuleDevice device;
    const auto pause_ends = Clock::now() + pause;
    gpucrypt_usage before = device.usage();
    device.announce_standby();
    notify_supervisor("READY=1\nSTATUS=on standby: the GPU brought no gain");
    for (u64 excess = 0; !stop.arrives_within(poll_interval);) {
        const gpucrypt_usage now = device.usage();
        excess = std::min<u64>(excess + now.bytes - before.bytes, 2 * heavy_bytes);
        excess -= std::min(excess, trickle_bytes_per_poll);
        const bool heavy = excess >= heavy_bytes && Clock::now() >= pause_ends;
        if (now.offload == GPUCRYPT_OFFLOAD_ALWAYS || now.selftests != before.selftests ||
            (now.offload == GPUCRYPT_OFFLOAD_AUTO && heavy)) {
            return true;
        }
        before = now;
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
