// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/bench.h"

#include <sys/sysinfo.h>

#include <algorithm>

#include "benchmarks/gpu_probes.h"
#include "benchmarks/sharing.h"
#include "benchmarks/sweep.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt::bench {
namespace {

constexpr int exit_interrupted = 130;

u32 cpu_count() { return usable_cpus().size(); }

Options settle(Options options) {
    if (options.threads == 0) {
        options.threads = default_threads();
    }
    const u64 memory_mib = static_cast<u64>(::get_phys_pages()) * ::getpagesize() >> 20;
    if (u64{4} * options.working_set_mib > memory_mib) {
        fail(
            "a working set of {} MiB would take over half this machine's memory: lower "
            "--working-set",
            options.working_set_mib);
    }
    return options;
}

Report describe_setting(const EngineInfo& info, const OpenSsl& openssl, const Options& options) {
    Report report;
    report.hardware = {{"engine", info.name},
                       {"device", info.device},
                       {"cpu", fmt::format("{}, {} usable", cpu_name(), cpu_count())},
                       {"peer", openssl.version()},
                       {"other_peer", Gcrypt::version()}};
    report.settings = {{"seconds", options.seconds},
                       {"repeats", options.repeats},
                       {"threads", options.threads},
                       {"working_set_mib", options.working_set_mib}};
    if (!openssl.is_fair_peer()) {
        report.warnings.emplace_back(
            "this OpenSSL is older than 3.5 and has no XTS with VAES, "
            "which flatters the GPU: name a newer one with --openssl");
    }
    if (info.name != "cuda") {
        report.warnings.emplace_back(
            "the emulated engine says nothing about a GPU's speed; the "
            "ceilings, 'cipher' and 'sharing' were skipped");
    }
    return report;
}

void measure_cipher(const OpenSsl& openssl, Report& report) {
    log("measuring the ciphers in device memory");
    report.ratios["resident_xts_gbps"] = measure_resident_gbps(Op::xts_encrypt, 64, openssl);
    report.ratios["resident_ctr128_gbps"] = measure_resident_gbps(Op::ctr, 16, openssl);
    for (const CipherId cipher : other_ciphers) {
        const Operation operation{Op::xts_encrypt, cipher};
        report.ratios[fmt::format("resident_{}_gbps", name_of(cipher))] =
            measure_resident_gbps(operation, longest_key(operation), openssl);
    }
}

}  // namespace

std::string cpu_name() {
    for (const std::string& line : split(read_text("/proc/cpuinfo").value_or(""), '\n')) {
        if (line.starts_with("model name")) {
            return line.substr(line.find(':') + 2);
        }
    }
    return "unknown";
}

u32 default_threads() {
    constexpr u32 most = 14;
    return std::clamp(cpu_count(), 3U, most + 2) - 2;
}

int run(const EngineOptions& engine_options, const Options& given) {
    const Options options = settle(given);
    const bool on_gpu = engine_options.name == "cuda";
    const auto wants = [&](const char* section) {
        return std::ranges::count(options.sections, section) != 0;
    };
    const StopSignal stop;
    const OpenSsl openssl(options.openssl);
    Neighbours neighbours;
    while (on_gpu && wants("sharing") && neighbours.size() < most_neighbours) {
        neighbours.emplace_back(engine_options.gpu);
    }
    const auto engine = make_engine(engine_options);
    Report report = describe_setting(engine->info(), openssl, options);
    if (on_gpu) {
        log("measuring the link");
        report.ceilings["link_gbps"] = measure_link_gbps();
        report.ceilings["floor_us"] = measure_floor_us();
    }
    if (on_gpu && wants("cipher")) {
        measure_cipher(openssl, report);
    }

    WorkingSet working_set(std::size_t{options.working_set_mib} << 20);
    // As many as gpucryptd would have here, whether or not a producer uses them.
    const u32 rings = std::max(
        options.threads, std::min({cpu_count(), most_useful_rings, engine->info().max_rings}));
    const auto make_generator = [&](const LaunchLimits& limits) {
        return std::make_unique<LoadGenerator>(*engine, rings, openssl, working_set, stop, limits);
    };
    int status = exit_ok;
    try {
        if (wants("ring")) {
            sweep_ring(*make_generator({}), options, report);
        }
        if (on_gpu && wants("ring")) {
            const u32 most = std::min(most_useful_rings, engine->info().max_rings);
            LoadGenerator generator(*engine, most, openssl, working_set, stop);
            sweep_other_ciphers(generator, most, options, report);
        }
        if (wants("policy")) {
            sweep_policy(*make_generator({}), options, report);
        }
        if (!neighbours.empty()) {
            measure_sharing(make_generator, neighbours, options, report);
        }
    } catch (const Interrupted&) {
        report.warnings.emplace_back("interrupted: this is what had been measured by then");
        status = exit_interrupted;
    }
    fmt::print("{}", options.json ? report_as_json(report) : report_as_text(report));
    return status;
}

}  // namespace gpucrypt::bench
