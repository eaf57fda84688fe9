// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fmt/ranges.h>

#include <algorithm>

#include "gpu_worker/support/text.h"
#include "tools/cli/status/explanation.h"
#include "tools/cli/status/rates.h"
#include "tools/cli/status/status.h"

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
    for (const FaultyGpu& gpu : snapshot.faulty_gpus) {
        text += fmt::format("  QUARANTINE: {} Run 'gpucrypt doctor'.\n", gpu.describe());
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

std::string describe_services(const std::vector<Service>& services, const Scale& scale) {
    std::string text;
    for (const Service& service : services) {
        text += fmt::format(
            "\nService {}, version {} (callers: {}, workers: {})\n{}{}", service.name,
            service.version, service.callers, service.workers,
            service.quarantine
                ? "  QUARANTINE: its worker gave a wrong result; run 'gpucrypt doctor'\n"
                : "",
            describe_traffic(service.counters, scale));
    }
    return text;
}

std::string facts_of(const Volume& volume, const Snapshot& snapshot) {
    const std::string driver = driver_of(volume, snapshot);
    const std::string offload = offload_of(volume, snapshot);
    std::vector<std::string> facts = {printable(volume.ciphers()),
                                      fmt::format("{}-byte sectors", volume.sector_bytes),
                                      !driver.empty()              ? "driver " + driver
                                      : volume.why_unknown.empty() ? "a driver of the kernel's"
                                                                   : "",
                                      offload.empty() ? "" : "offload=" + offload};
    if (volume.binding && !volume.binding->fallback.empty()) {
        facts.push_back("fallback " + volume.binding->fallback);
    }
    std::erase(facts, "");
    return fmt::format("{}", fmt::join(facts, ", "));
}

std::string describe_volume(const Opened& opened, const Snapshot& snapshot, const Snapshot& recent,
                            bool verbose) {
    const Scale totals;
    const auto share = offloaded_share(counters_of(opened, snapshot));
    std::string text =
        fmt::format("  {}: {}\n    {}\n    {:.1f} MB read, {:.1f} MB written{}\n",
                    printable(opened.name), explain_opened(opened, snapshot, recent),
                    opened.describe(), totals(count_of(opened.io, "bytes_read")) / 1e6,
                    totals(count_of(opened.io, "bytes_written")) / 1e6,
                    share ? fmt::format(", {} offloaded", as_percent(share)) : "");
    for (std::size_t i = 0; verbose && i < opened.layers.size(); ++i) {
        const Volume& layer = snapshot.volumes[opened.layers[i]];
        if (opened.layers.size() > 1) {
            text += fmt::format("    layer {}: {}\n  ", printable(layer.name),
                                explain_volume(layer, snapshot, recent));
        }
        text += fmt::format("    {}\n", facts_of(layer, snapshot));
    }
    return text;
}

std::string tabulate_volumes(const Snapshot& snapshot, const Snapshot& change, double seconds) {
    std::size_t width = 4;
    for (const Opened& opened : change.opened) {
        width = std::max(width, printable(opened.name).size());
    }
    constexpr auto row = "  {:<{}} {:>9} {:>10} {:>9} {:>10} {:>9}  {}\n";
    std::string text = fmt::format(row, "name", width, "read MB/s", "write MB/s", "offloaded",
                                   "latency ms", "in flight", "where");
    for (const Opened& opened : change.opened) {
        const VolumeRates rates = rates_of(opened, change, seconds);
        text +=
            fmt::format(row, printable(opened.name), width, fmt::format("{:.1f}", rates.read_mbps),
                        fmt::format("{:.1f}", rates.write_mbps), as_percent(rates.offloaded_share),
                        rates.latency_ms ? fmt::format("{:.2f}", *rates.latency_ms) : "-",
                        rates.in_flight, explain_opened(opened, snapshot, change));
    }
    return text;
}

std::string describe(const Snapshot& counts, const Scale& scale, const std::string& headline,
                     const std::string& volumes, bool verbose) {
    const std::string limits =
        fmt::format(" timeout_ms={} verify_every={}", counts.timeout_ms, counts.verify_every);
    return fmt::format("gpucrypt {}: offload={}{}\n{}\n\nVolumes\n{}\nWorkers\n{}{}",
                       counts.version, counts.offload, verbose ? limits : "", headline,
                       volumes + (counts.opened.empty() ? "  none\n" : ""),
                       describe_workers(counts, scale),
                       verbose ? "\nDrivers\n" + describe_drivers(counts) : "");
}

}  // namespace

std::string status_as_text(const Snapshot& snapshot, const Snapshot& recent, bool verbose) {
    std::string volumes;
    for (const std::string& hold : snapshot.holds) {
        volumes += fmt::format("  HELD: {}\n", hold);
    }
    for (const Opened& opened : snapshot.opened) {
        volumes += describe_volume(opened, snapshot, recent, verbose);
    }
    return describe(snapshot, {}, explain(snapshot, recent), volumes, verbose) +
           (verbose ? "\nTraffic\n" + describe_traffic(snapshot.counters, {}) : "") +
           describe_services(snapshot.services, {});
}

std::string volumes_as_text(const std::vector<Opened>& opened, const Snapshot& snapshot,
                            const Snapshot& recent) {
    std::string text;
    for (const Opened& one : opened) {
        const Counters counters = counters_of(one, snapshot);
        text += fmt::format("{}Volume\n{}{}", text.empty() ? "" : "\n",
                            describe_volume(one, snapshot, recent, true),
                            counters.empty() ? "" : "\nTraffic\n" + describe_traffic(counters, {}));
    }
    return text;
}

std::string rates_as_text(const Snapshot& before, const Snapshot& after, double seconds,
                          bool verbose) {
    const Snapshot change = change_between(before, after);
    const Scale scale{seconds, "/s"};
    return describe(change, scale, explain(after, change),
                    change.opened.empty() ? "" : tabulate_volumes(after, change, seconds),
                    verbose) +
           "\nTraffic\n" + describe_traffic(change.counters, scale) +
           describe_services(change.services, scale);
}

}  // namespace gpucrypt::cli
