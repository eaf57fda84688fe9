// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/explanation.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "gpu_worker/module/module_device.h"
#include "tools/cli/devices/conversion.h"

namespace gpucrypt::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> meanings[] = {
    {"disabled", "offload was set to never"},
    {"volume_never", "the volume's own offload was set to never"},
    {"held", "a 'never' keeps everything without a setting off the GPU"},
    {"bypassed", "'gpucrypt bench' was timing the CPU"},
    {"no_worker", "no worker was serving"},
    {"resetting", "the GPU was being cleared of an erased key"},
    {"excluded", "the caller, such as fscrypt, asked for no offload driver"},
    {"ordered", "the caller cannot wait for a worker, or needs its results in order"},
    {"unforeseen", "only dm-crypt's own requests can be foreseen, and this one could not wait"},
    {"unrecognised", "gpucrypt does not recognise this kernel's dm-crypt"},
    {"cheaper", "the CPU's cipher costs less than copying the data to the GPU and back"},
    {"sooner", "the CPU finishes sooner: the request is small or first, or the GPU is slow"},
    {"late", "the GPU's result had not arrived yet"},
    {"missed", "the request was not the one that had been foreseen"},
    {"crowded", "another program is using the GPU"},
    {"ring_full", "the worker's rings were all in use"},
    {"no_key_slot", "every key slot was in use"},
    {"no_check_buffer", "the buffers for samples and for waiting callers were full"},
    {"unknown_iv", "the IVs could not be foreseen, or the one that the request leaves"},
    {"too_long", "the request was longer than a ring takes"},
    {"irqs_off", "the caller had interrupts or preemption off"},
    {"no_work", "the request was empty or had an invalid length"},
};

/// Where most of some traffic went.
struct Outcome {
    u64 offloaded = 0;
    u64 kept = 0;
    std::string reason;  ///< The commonest for those kept.

    [[nodiscard]] bool idle() const { return offloaded + kept == 0; }
    [[nodiscard]] bool on_cpu() const { return kept > offloaded; }
};

/// Leaves out what says nothing of the choice: self-tests, early boot and earlier settings.
Outcome outcome_of(const Counters& counters, bool recent) {
    const std::set<std::string> of_the_past = {"no_worker", "disabled", "volume_never", "held",
                                               "bypassed"};
    Outcome outcome{count_of(counters, "offloaded"), 0, ""};
    for (const Reason& reason : cpu_reasons(counters)) {
        if (reason.name != "no_work" && (recent || !of_the_past.contains(reason.name))) {
            outcome.reason = outcome.kept == 0 ? reason.name : outcome.reason;
            outcome.kept += reason.requests;
        }
    }
    return outcome;
}

std::string briefly(const std::string& reason) {
    return reason == "cheaper" || reason == "sooner" || reason == "late"
               ? "the CPU is faster"
               : meaning_of_reason(reason);
}

const Driver* driver_for(const Volume& volume, const Snapshot& snapshot) {
    const auto driver =
        std::ranges::find(snapshot.drivers, "gpu-" + algorithm_in(volume.cipher), &Driver::name);
    return driver != snapshot.drivers.end() ? &*driver : nullptr;
}

std::string why_not_ours(const Volume& volume, const Snapshot& snapshot) {
    const std::string algorithm = algorithm_in(volume.cipher);
    if (was_opened_too_early(volume, snapshot)) {
        return "it was opened before the module loaded";
    }
    if (const Driver* driver = driver_for(volume, snapshot)) {
        return fmt::format("{} outranks {}", driver->best_other, driver->name);
    }
    if (std::ranges::count(snapshot.left_out, algorithm) != 0) {
        return "the kernel has no module for its cipher";
    }
    if (!xts_alternative(volume).empty()) {
        return "gpucrypt has its cipher only in XTS, which would gain: see 'gpucrypt doctor'";
    }
    return volume.cipher.empty() ? "it does not use gpucrypt; run this as root to see why"
           : algorithm.empty()   ? "its table names another driver"
                                 : "gpucrypt lacks its cipher";
}

/// A worker on standby takes up to a second to notice that a pause has ended.
std::string why_on_standby(const Snapshot& snapshot) {
    return snapshot.last_end == "paused" ? "the GPU has yet to be reopened after a pause"
                                         : "the GPU brought no gain and was released";
}

/// What rules out offloading now, whatever the traffic. Empty if nothing does.
std::string obstacle_to(const Volume& volume, const Binding& binding, const Snapshot& snapshot) {
    const auto serves = [&](const Worker& worker) {
        return worker.state == "serving" &&
               std::ranges::count(worker.algorithms, binding.algorithm);
    };
    if (binding.offload == "never") {
        return "its offload is set to never" +
               (volume.kept_by.empty() ? "" : " by " + volume.kept_by);
    }
    if (snapshot.offload == "never") {
        return "the module's offload is set to never";
    }
    if (binding.offload == "unset" && snapshot.hold) {
        return volume.held_because.empty() ? "it has no setting yet; run 'gpucrypt apply'"
                                           : volume.held_because;
    }
    if (std::ranges::any_of(snapshot.workers, serves)) {
        return "";
    }
    return snapshot.paused         ? "gpucrypt is paused"
           : snapshot.standby != 0 ? why_on_standby(snapshot)
           : snapshot.serving != 0 ? "no worker serves " + binding.algorithm
                                   : "no worker is serving";
}

/// Offloaded requests of the volumes whose own setting is `offload`.
u64 offloaded_under(const std::string& offload, const Snapshot& snapshot) {
    u64 requests = 0;
    for (const Volume& volume : snapshot.volumes) {
        if (volume.binding && volume.binding->offload == offload) {
            requests += count_of(volume.binding->counters, "offloaded");
        }
    }
    return requests;
}

std::string explain_idleness(const Snapshot& snapshot) {
    constexpr const char* idle = "A worker is ready, and nothing is being encrypted now.";
    const Outcome past = outcome_of(snapshot.counters, false);
    if (snapshot.offload != "auto" || !past.on_cpu()) {
        return idle;
    }
    return fmt::format("{} Since the module loaded, most work has stayed on the CPU: {}.", idle,
                       briefly(past.reason));
}

}  // namespace

std::string meaning_of_reason(std::string_view name) {
    for (const auto& [known, meaning] : meanings) {
        if (known == name) {
            return std::string(meaning);
        }
    }
    return fmt::format("of '{}'", name);
}

std::vector<Reason> cpu_reasons(const Counters& counters) {
    constexpr std::string_view prefix = "cpu_";
    std::vector<Reason> reasons;
    for (const auto& [counter, requests] : counters) {
        if (counter.starts_with(prefix) && requests != 0) {
            const std::string name = counter.substr(prefix.size());
            reasons.push_back({name, meaning_of_reason(name), requests});
        }
    }
    std::stable_sort(reasons.begin(), reasons.end(),
                     [](const Reason& a, const Reason& b) { return a.requests > b.requests; });
    return reasons;
}

std::string explain(const Snapshot& snapshot, const Snapshot& recent) {
    if (const auto mismatch = protocol_mismatch(snapshot.protocol); !mismatch.empty()) {
        return fmt::format("No worker can attach, because {}.", mismatch);
    }
    if (snapshot.offload == "never") {
        return "All work goes to the CPU, because offload is set to never.";
    }
    if (snapshot.paused) {
        return "All work goes to the CPU, because gpucrypt is paused.";
    }
    if (count_of(snapshot.counters, "cpu_unrecognised") != 0 &&
        count_of(recent.counters, "offloaded") == 0) {
        return fmt::format("Volumes stay on the CPU, because {}.",
                           meaning_of_reason("unrecognised"));
    }
    if (snapshot.serving == 0 && snapshot.standby != 0 && !snapshot.quarantine) {
        return fmt::format("All work goes to the CPU, because {}.", why_on_standby(snapshot));
    }
    if (snapshot.serving == 0) {
        return snapshot.quarantine
                   ? "All work goes to the CPU, because a worker gave a wrong result."
                   : "All work goes to the CPU, because no worker is serving.";
    }
    const Outcome now = outcome_of(recent.counters, true);
    if (now.idle()) {
        return explain_idleness(snapshot);
    }
    if (now.on_cpu()) {
        return fmt::format("Most work stays on the CPU, because {}.",
                           meaning_of_reason(now.reason));
    }
    const std::string other = snapshot.offload == "always" ? "auto" : "always";
    const bool overridden = 2 * offloaded_under(other, recent) > now.offloaded;
    return fmt::format("{} work goes to a worker, because {}.", now.kept == 0 ? "All" : "Most",
                       (overridden ? other : snapshot.offload) == "always"
                           ? "offload is set to always"
                           : "that is faster than the CPU here");
}

bool was_opened_too_early(const Volume& volume, const Snapshot& snapshot) {
    const Driver* driver = driver_for(volume, snapshot);
    return !volume.binding && volume.why_unknown.empty() && !volume.unrecognised &&
           why_unforeseeable(volume).empty() && driver != nullptr && driver->wins;
}

std::string better_fallback_for(const Volume& volume, const Snapshot& snapshot) {
    const Driver* driver = driver_for(volume, snapshot);
    const auto is_vector = [](const std::string& name) {
        return name.find("avx") != std::string::npos || name.find("sse") != std::string::npos ||
               name.find("aesni") != std::string::npos;
    };
    return volume.binding && driver != nullptr && !volume.binding->fallback.empty() &&
                   !is_vector(volume.binding->fallback) && is_vector(driver->best_other)
               ? driver->best_other
               : "";
}

std::string driver_of(const Volume& volume, const Snapshot& snapshot) {
    if (volume.binding) {
        return "gpu-" + volume.binding->algorithm;
    }
    const auto found = snapshot.drivers_in_use.find(algorithm_in(volume.cipher));
    const bool certain = volume.why_unknown.empty() && found != snapshot.drivers_in_use.end() &&
                         found->second.size() == 1;
    return certain ? *found->second.begin() : "";
}

std::string offload_of(const Volume& volume, const Snapshot& snapshot) {
    if (!volume.binding) {
        return "";
    }
    const std::string& own = volume.binding->offload;
    if (snapshot.offload == "never" || (own == "unset" && snapshot.hold)) {
        return "never";
    }
    return own == "unset" || own == "default" ? snapshot.offload : own;
}

std::string explain_volume(const Volume& volume, const Snapshot& snapshot, const Snapshot& recent) {
    const bool has_driver = volume.binding || driver_for(volume, snapshot) != nullptr;
    if (const auto obstacle = why_unforeseeable(volume); has_driver && !obstacle.empty()) {
        return "on the CPU, because " + obstacle;
    }
    if (volume.unrecognised) {
        return "on the CPU, because " + meaning_of_reason("unrecognised");
    }
    if (!volume.binding) {
        return volume.why_unknown.empty() ? "on the CPU, because " + why_not_ours(volume, snapshot)
                                          : "not identified, because " + volume.why_unknown;
    }
    if (const auto obstacle = obstacle_to(volume, *volume.binding, snapshot); !obstacle.empty()) {
        return "on the CPU, because " + obstacle;
    }
    const bool always = offload_of(volume, snapshot) == "always";
    const Volume* lately = find_volume(recent.volumes, volume);
    const Outcome now =
        outcome_of(lately && lately->binding ? lately->binding->counters : Counters(), true);
    if (now.on_cpu()) {
        return "on the CPU, because " + briefly(now.reason);
    }
    if (always) {
        return "offloaded, because its offload is always";
    }
    if (!now.idle()) {
        return "offloaded, because the GPU is faster";
    }
    const Outcome past = outcome_of(volume.binding->counters, false);
    return past.on_cpu() ? "idle; so far mostly on the CPU, because " + briefly(past.reason)
                         : "idle; it is offloaded whenever that is faster";
}

std::string explain_opened(const Opened& opened, const Snapshot& snapshot, const Snapshot& recent) {
    // AES usually stays on the CPU, which says nothing of the layers that matter.
    std::string of_aes;
    std::string of_others;
    for (const std::size_t layer : opened.layers) {
        const Volume& volume = snapshot.volumes[layer];
        const std::string algorithm =
            volume.binding ? volume.binding->algorithm : algorithm_in(volume.cipher);
        std::string& text = algorithm.ends_with("-aes") ? of_aes : of_others;
        if (!text.starts_with("on the CPU")) {
            text = explain_volume(volume, snapshot, recent);
        }
    }
    if (of_others.starts_with("offloaded") && of_aes.starts_with("on the CPU")) {
        return of_others + "; AES stays on the CPU";
    }
    return opened.layers.empty() ? "on the CPU, because " + opened.why_fuse
           : of_others.empty()   ? of_aes
                                 : of_others;
}

bool can_offload(const Volume& volume, const Snapshot& snapshot) {
    return volume.binding && !volume.unrecognised && why_unforeseeable(volume).empty() &&
           obstacle_to(volume, *volume.binding, snapshot).empty();
}

std::string describe_gpu(const Snapshot& snapshot, const Snapshot& recent) {
    const bool crowded = count_of(recent.counters, "cpu_crowded") != 0;
    std::vector<std::string> states;
    for (const Worker& worker : recent.workers) {
        const std::string doing = worker.state != "serving" ? worker.state
                                  : worker.resetting        ? "erasing a key"
                                  : crowded                 ? "left to another program"
                                  : worker.requests != 0    ? "working"
                                                            : "idle";
        states.push_back(
            fmt::format("{}, {}", worker.engine == "emulated" ? "emulated" : worker.device, doing));
    }
    if (snapshot.paused || snapshot.standby != 0) {
        states.emplace_back(snapshot.paused                 ? "paused"
                            : snapshot.last_end == "paused" ? "released for a pause"
                                                            : "released, since it brought no gain");
    }
    if (snapshot.quarantine) {
        states.emplace_back("IN QUARANTINE");
    }
    return states.empty() ? "no worker is serving" : fmt::format("{}", fmt::join(states, "; "));
}

}  // namespace gpucrypt::cli
