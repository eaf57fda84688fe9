// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/explanation.h"
#include "tools/cli/status.h"

namespace gpucrypt::cli {
namespace {

/// How the counters are shown: as totals, or divided by a time.
struct Scale {
    double seconds = 1;
    const char* suffix = "";

    [[nodiscard]] double operator()(u64 count) const {
        return static_cast<double>(count) / seconds;
    }
};

std::string describe_workers(const Snapshot& snapshot, const Scale& scale) {
    std::string text = snapshot.workers.size() + snapshot.standby == 0 ? "  none\n" : "";
    if (snapshot.standby != 0) {
        text += fmt::format("  {} on standby, with the GPU released\n", snapshot.standby);
    }
    for (const Worker& worker : snapshot.workers) {
        text += fmt::format("  {}: {}, {} engine on {}, pid {}, {} rings, {:.0f} requests{}\n",
                            worker.id, worker.state, worker.engine, worker.device, worker.pid,
                            worker.rings, scale(worker.requests), scale.suffix);
        const auto serves = [&](const Driver& driver) {
            return std::ranges::any_of(worker.algorithms, [&](const std::string& algorithm) {
                return driver.name == "gpu-" + algorithm;
            });
        };
        if (!worker.algorithms.empty() && !std::ranges::all_of(snapshot.drivers, serves)) {
            text += fmt::format("     only for {}\n", fmt::join(worker.algorithms, ", "));
        }
    }
    if (snapshot.last_end != "none") {
        text += fmt::format("  the last attachment to end: {}\n", snapshot.last_end);
    }
    if (snapshot.erasure_unconfirmed != 0) {
        text += fmt::format("  key erasure is unconfirmed for {} of the workers that ended\n",
                            snapshot.erasure_unconfirmed);
    }
    if (snapshot.quarantine) {
        text += "  QUARANTINE: a worker gave a wrong result; run 'gpucrypt doctor'\n";
    }
    return text;
}

std::string describe_drivers(const Snapshot& snapshot) {
    std::string text;
    for (const Driver& driver : snapshot.drivers) {
        const std::string choice = driver.selftest != "passed" ? "has not passed its self-test"
                                   : driver.wins
                                       ? fmt::format("wins {} by priority", driver.algorithm)
                                       : fmt::format("by name only; {} wins", driver.best_other);
        text += fmt::format("  {:<17} priority {:<5} {}\n", driver.name, driver.priority, choice);
    }
    for (const std::string& algorithm : snapshot.left_out) {
        text += fmt::format("  gpu-{:<13} left out: the kernel lacks this cipher\n", algorithm);
    }
    return text;
}

std::string describe_traffic(const Counters& counters, const Scale& scale) {
    const auto row = [&](const char* path, const char* bytes) {
        return fmt::format("  {:<18}{:>12.0f} requests{} {:>12.1f} MB{}\n", path,
                           scale(count_of(counters, path)), scale.suffix,
                           scale(count_of(counters, bytes)) / 1e6, scale.suffix);
    };
    std::string text = row("offloaded", "bytes_offloaded") + row("cpu", "bytes_cpu");
    for (const Reason& reason : cpu_reasons(counters)) {
        text += fmt::format("    {:<16}{:>12.0f} {}\n", reason.name, scale(reason.requests),
                            reason.meaning);
    }
    return text + fmt::format("  {:<18}{:>12.0f} requests{}\n", "replayed",
                              scale(count_of(counters, "replayed")), scale.suffix);
}

std::string describe(const Snapshot& snapshot, const Scale& scale) {
    return fmt::format(
        "gpucrypt {}: offload={} timeout_ms={} verify_every={}\n{}\n\n"
        "Workers\n{}\nDrivers\n{}\nTraffic\n{}",
        snapshot.version, snapshot.offload, snapshot.timeout_ms, snapshot.verify_every,
        explain(snapshot), describe_workers(snapshot, scale), describe_drivers(snapshot),
        describe_traffic(snapshot.counters, scale));
}

/// A count that fell belongs to a module that was loaded again.
u64 growth(u64 before, u64 after) { return after >= before ? after - before : after; }

}  // namespace

std::string status_as_text(const Snapshot& snapshot) { return describe(snapshot, {}); }

std::string rates_as_text(const Snapshot& before, const Snapshot& after, double seconds) {
    Snapshot change = after;
    for (auto& [name, count] : change.counters) {
        count = growth(count_of(before.counters, name), count);
    }
    for (Worker& worker : change.workers) {
        const auto earlier = std::ranges::find(before.workers, worker.id, &Worker::id);
        worker.requests =
            growth(earlier != before.workers.end() ? earlier->requests : 0, worker.requests);
    }
    return describe(change, {seconds, "/s"});
}

}  // namespace gpucrypt::cli
