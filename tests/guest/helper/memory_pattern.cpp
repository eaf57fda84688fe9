// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <algorithm>

#include "gpu_worker/support/daemon.h"
#include "gpu_worker/support/mapping.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {

void hold_pattern(const Arguments& arguments) {
    constexpr std::uint64_t pattern = 0x5aa5c33c0ff09669;
    const StopSignal stop;
    const Mapping memory(std::stoull(arguments.at(0)) << 20);
    const std::span words(reinterpret_cast<std::uint64_t*>(memory.bytes().data()),
                          memory.bytes().size() / sizeof pattern);
    std::ranges::fill(words, pattern);
    fmt::print("filled\n");
    checked(std::fflush(stdout), "write");
    while (!stop.arrives_within(forever)) {
    }
    if (std::ranges::count(words, pattern) != std::ssize(words)) {
        fail("something wrote to this process's memory");
    }
}

}  // namespace gpucrypt::test
