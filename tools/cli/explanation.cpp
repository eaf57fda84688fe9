// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/explanation.h"

#include <fmt/format.h>

#include <algorithm>

namespace gpucrypt::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> meanings[] = {
    {"disabled", "offload was set to never"},
    {"no_worker", "no worker was serving"},
    {"ordered", "the caller cannot wait for a worker, or needs its results in order"},
    {"unmeasured", "the CPU's speed was still being measured"},
    {"cheaper", "the CPU's cipher costs less than copying the data to the GPU and back"},
    {"sooner", "the CPU finishes sooner: few requests are in flight, or the GPU is busy"},
    {"ring_full", "the worker's ring was full"},
    {"no_key_slot", "every key slot was in use"},
    {"no_check_buffer", "the buffers for verify_every were full"},
    {"no_thread", "the thread for the volume's callbacks was not ready"},
    {"unknown_iv", "only the CPU's driver can say what IV this XTS request leaves"},
    {"too_long", "the request was longer than a ring takes"},
    {"irqs_off", "the caller had interrupts off"},
    {"no_work", "the request was empty or had an invalid length"},
};

std::string meaning_of(std::string_view name) {
    for (const auto& [known, meaning] : meanings) {
        if (known == name) {
            return std::string(meaning);
        }
    }
    return fmt::format("of '{}', which this command is too old to know", name);
}

}  // namespace

std::vector<Reason> cpu_reasons(const Counters& counters) {
    constexpr std::string_view prefix = "cpu_";
    std::vector<Reason> reasons;
    for (const auto& [counter, requests] : counters) {
        if (counter.starts_with(prefix) && requests != 0) {
            const std::string name = counter.substr(prefix.size());
            reasons.push_back({name, meaning_of(name), requests});
        }
    }
    std::stable_sort(reasons.begin(), reasons.end(),
                     [](const Reason& a, const Reason& b) { return a.requests > b.requests; });
    return reasons;
}

std::string explain(const Snapshot& snapshot) {
    if (snapshot.offload == "never") {
        return "All work goes to the CPU, because offload is set to never.";
    }
    if (snapshot.serving == 0 && snapshot.standby != 0 && !snapshot.quarantine) {
        return "All work goes to the CPU, because the GPU brought no gain and was released.";
    }
    if (snapshot.serving == 0) {
        return snapshot.quarantine
                   ? "All work goes to the CPU, because a worker gave a wrong result."
                   : "All work goes to the CPU, because no worker is serving.";
    }
    // The self-tests and early boot say nothing about the choice that is made now.
    auto reasons = cpu_reasons(snapshot.counters);
    std::erase_if(reasons, [](const Reason& reason) {
        return reason.name == "no_worker" || reason.name == "disabled" || reason.name == "no_work";
    });
    const u64 offloaded = count_of(snapshot.counters, "offloaded");
    u64 kept = 0;
    for (const Reason& reason : reasons) {
        kept += reason.requests;
    }
    if (offloaded + kept == 0) {
        return "A worker is ready, and has been offered no requests.";
    }
    if (kept > offloaded) {
        return fmt::format("Most work stays on the CPU, because {}.", reasons.front().meaning);
    }
    return fmt::format("{} work goes to a worker, because {}.", kept == 0 ? "All" : "Most",
                       snapshot.offload == "always" ? "offload is set to always"
                                                    : "that is faster than the CPU here");
}

}  // namespace gpucrypt::cli
