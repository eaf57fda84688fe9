// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/commands/bench_report.h"

#include <fmt/ranges.h>

#include "gpu_worker/support/text.h"
#include "tools/cli/status/explanation.h"
#include "tools/cli/support/json.h"

namespace gpucrypt::cli {
namespace {

/// The loads of which this is true, or empty.
std::string loads_that(const Measured& volume, bool (Comparison::*test)() const) {
    std::vector<std::string> names;
    for (const Comparison& one : volume.comparisons) {
        if ((one.*test)()) {
            names.emplace_back(one.load);
        }
    }
    return fmt::format("{}", fmt::join(names, " and "));
}

std::vector<std::string> remarks_on(const Measured& volume) {
    std::vector<std::string> remarks;
    if (!volume.why_on_cpu.empty()) {
        remarks.push_back(
            fmt::format("It stayed on the CPU, because {}.", meaning_of_reason(volume.why_on_cpu)));
    }
    for (const Comparison& one : volume.comparisons) {
        if (one.is_disk_bound()) {
            remarks.push_back(
                fmt::format("The disk is the limit for {}: with no cipher it reads {:.0f} MB/s.",
                            one.load, one.disk.mbps()));
        }
    }
    if (const auto noisy = loads_that(volume, &Comparison::is_within_noise); !noisy.empty()) {
        remarks.push_back(
            fmt::format("The difference in speed is within the noise for {}.", noisy));
    }
    if (volume.other_io_disturbs()) {
        remarks.push_back(
            fmt::format("Other I/O of {:.1f} MB/s disturbed this. Try again when it has ended.",
                        volume.other_mbps));
    }
    if (volume.other_programs_disturb()) {
        remarks.push_back(
            fmt::format("Other programs kept {:.1f} CPUs busy, which the CPU time includes.",
                        volume.other_cpus));
    }
    return remarks;
}

std::string tabulate(const std::vector<Measured>& volumes) {
    constexpr auto row = "{:<20} {:<10} {:>7} {:>6} {:>6} {:>8} {:>6} {:>9}\n";
    std::string text = fmt::format("{:>46} {:>22}\n", "Read, MB/s", "CPU time, s/GB");
    text +=
        fmt::format(row, "Cipher", "Load", "no GPU", "GPU", "Gain", "no GPU", "GPU", "Offloaded");
    for (const Measured& volume : volumes) {
        for (const Comparison& one : volume.comparisons) {
            const auto speed = [](const Path& path) {
                return fmt::format("{:.{}f}", path.mbps(), path.mbps() < 100 ? 1 : 0);
            };
            const auto time = [](const Path& path) {
                return fmt::format("{:.2f}", path.cpu_seconds_per_gb());
            };
            text += fmt::format(row, printable(volume.encryption), one.load, speed(one.without),
                                speed(one.with),
                                one.is_within_noise() ? "none" : fmt::format("{:.2f}x", one.gain()),
                                time(one.without), time(one.with),
                                fmt::format("{:.0f}%", 100 * one.offloaded_share));
        }
    }
    return text;
}

}  // namespace

bool Measured::other_io_disturbs() const {
    return std::ranges::any_of(
        comparisons, [&](const Comparison& one) { return other_mbps > 0.05 * one.without.mbps(); });
}

std::string bench_as_text(const BenchReport& report) {
    std::string text = fmt::format("CPU: {}, {} threads\nGPU: {}{}\n", report.cpu, report.cpus,
                                   report.gpu, report.link.empty() ? "" : ", " + report.link);
    if (report.emulated) {
        text += fmt::format("EMULATED {}: these figures say nothing of real speed.\n",
                            report.engine == "cuda" ? "CPU" : "GPU");
    }
    std::string remarks;
    text += report.in_memory ? "Volumes of its own, in memory, so that no disk limits them\n" : "";
    for (const Measured& volume : report.volumes) {
        text += report.in_memory ? "" : volume.title + "\n";
        for (const std::string& remark : remarks_on(volume)) {
            remarks += fmt::format(
                "{}{}\n", report.volumes.size() > 1 ? printable(volume.encryption) + ": " : "",
                remark);
        }
    }
    return fmt::format("{}\n{}{}{}", text, tabulate(report.volumes), remarks.empty() ? "" : "\n",
                       remarks);
}

std::string bench_as_json(const BenchReport& report) {
    using nlohmann::json;
    const auto path = [](const Path& one) {
        return json{{"mbps", one.mbps()}, {"cpu_seconds_per_gb", one.cpu_seconds_per_gb()}};
    };
    json volumes = json::array();
    for (const Measured& volume : report.volumes) {
        json results = json::array();
        for (const Comparison& one : volume.comparisons) {
            results.push_back(
                {{"load", one.load},
                 {"without_gpu", path(one.without)},
                 {"with_gpu", path(one.with)},
                 {"gain", one.gain()},
                 {"offloaded_share", one.offloaded_share},
                 {"within_noise", one.is_within_noise()},
                 {"disk_mbps", one.disk.samples.empty() ? json() : json(one.disk.mbps())},
                 {"disk_is_the_limit", one.is_disk_bound()}});
        }
        volumes.push_back({{"encryption", volume.encryption},
                           {"sector_bytes", volume.sector_bytes},
                           {"fallbacks", volume.fallbacks},
                           {"stayed_on_cpu", or_null(volume.why_on_cpu)},
                           {"disturbed_by_io", volume.other_io_disturbs()},
                           {"disturbed_by_programs", volume.other_programs_disturb()},
                           {"loads", results}});
    }
    return json_text({{"version", report.version},
                      {"cpu", report.cpu},
                      {"cpus", report.cpus},
                      {"kernel", report.kernel},
                      {"engine", report.engine},
                      {"gpu", report.gpu},
                      {"link", or_null(report.link)},
                      {"driver", or_null(report.driver)},
                      {"emulated", report.emulated},
                      {"in_memory", report.in_memory},
                      {"volumes", volumes}}) +
           "\n";
}

}  // namespace gpucrypt::cli
