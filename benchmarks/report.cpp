// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace gpucrypt::bench {
namespace {

struct Target {
    std::string_view key;
    double value;
    bool at_most = false;
};

/// For an H100 or H200.
constexpr Target targets[] = {
    {"ring_over_link", 0.70},          {"ring512_over_link", 0.50},   {"copied_over_link", 0.60},
    {"latency_over_floor", 1.6, true}, {"cbc_cpu_saving", 4},         {"xts_cpu_saving", 0.45},
    {"resident_xts_gbps", 480},        {"resident_ctr128_gbps", 680}, {"auto_over_cpu", 0.95},
    {"auto_over_best", 0.90},          {"serpent_over_link", 0.70},   {"twofish_over_link", 0.70},
    {"camellia_over_link", 0.70},      {"sm4_over_link", 0.70},
};

constexpr const char* scope =
    "the rings alone, in user space, without the module or dm-crypt: not a disk's speed";

const char* name_of(Path path) {
    constexpr const char* names[] = {"in-arena", "always", "never", "auto"};
    return names[static_cast<std::size_t>(path)];
}

constexpr const char* heading =
    "op                bytes depth threads path        GB/s   p50 us   p99 us CPU s/GB offloaded";

std::string row(const Measurement& m) {
    return fmt::format("{:<16}{:>7}{:>6}{:>8} {:<9}{:>7.2f}{:>9.1f}{:>9.1f}{:>9.3f}{:>9.0f}%",
                       m.point.operation.name(), m.point.bytes, m.point.depth, m.point.threads,
                       name_of(m.point.path), m.gbps, m.p50_us, m.p99_us, m.cpu_seconds_per_gb,
                       100 * m.offloaded_share);
}

nlohmann::json as_json(const Measurement& m) {
    return {{"op", m.point.operation.name()},
            {"bytes", m.point.bytes},
            {"depth", m.point.depth},
            {"threads", m.point.threads},
            {"path", name_of(m.point.path)},
            {"gbps", m.gbps},
            {"gbps_error", m.gbps_error},
            {"p50_us", m.p50_us},
            {"p99_us", m.p99_us},
            {"worst_us", m.worst_us},
            {"cpu_seconds_per_gb", m.cpu_seconds_per_gb},
            {"offloaded_share", m.offloaded_share},
            {"checked", m.checked}};
}

std::string describe_ratios(const std::map<std::string, double>& ratios) {
    std::string text;
    for (const auto& [key, value] : ratios) {
        text += fmt::format("{:<24}{:>8.2f}", key, value);
        if (const auto* target = std::ranges::find(targets, key, &Target::key);
            target != std::end(targets)) {
            const bool met = target->at_most ? value <= target->value : value >= target->value;
            text += fmt::format("  {} the target for an H100, {} or {}", met ? "meets" : "MISSES",
                                target->value, target->at_most ? "less" : "more");
        }
        text += "\n";
    }
    return text;
}

}  // namespace

std::string report_as_text(const Report& report) {
    std::string text = fmt::format("This measures {}.\n\n", scope);
    for (const auto& [name, value] : report.hardware) {
        text += fmt::format("{:<12}{}\n", name, value);
    }
    text += report.points.empty() ? "" : fmt::format("\n{}\n", heading);
    for (const Measurement& measurement : report.points) {
        text += row(measurement) + "\n";
    }
    if (!report.sharing.empty()) {
        text += fmt::format("\n{} worst us | neighbours max-share their speed\n", heading);
    }
    for (const SharingRow& shared : report.sharing) {
        text += fmt::format("{}{:>9.0f} |{:>11}{:>9}%{:>11.0f}%\n", row(shared.worker),
                            shared.worker.worst_us, shared.neighbours, shared.max_share,
                            100 * shared.neighbours_speed);
    }
    text += "\n";
    for (const auto* figures : {&report.ceilings, &report.idle}) {
        for (const auto& [name, value] : *figures) {
            text += fmt::format("{:<24}{:>8.3f}\n", name, value);
        }
    }
    text += describe_ratios(report.ratios);
    for (const std::string& warning : report.warnings) {
        text += fmt::format("warning: {}\n", warning);
    }
    return text;
}

std::string report_as_json(const Report& report) {
    using nlohmann::json;
    json object = {{"hardware", report.hardware}, {"settings", report.settings},
                   {"ceilings", report.ceilings}, {"idle", report.idle},
                   {"ratios", report.ratios},     {"warnings", report.warnings},
                   {"points", json::array()},     {"sharing", json::array()}};
    object["measures"] = scope;
    for (const Measurement& measurement : report.points) {
        object["points"].push_back(as_json(measurement));
    }
    for (const SharingRow& shared : report.sharing) {
        object["sharing"].push_back({{"neighbours", shared.neighbours},
                                     {"max_share", shared.max_share},
                                     {"neighbours_speed", shared.neighbours_speed},
                                     {"worker", as_json(shared.worker)}});
    }
    return object.dump(1) + "\n";
}

}  // namespace gpucrypt::bench
