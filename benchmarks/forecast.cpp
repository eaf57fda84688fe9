// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/forecast.h"

#include <cmath>

#include "benchmarks/cpu_rate.h"

namespace gpucrypt::bench {
namespace {

// CPU time for each request beyond the cipher or the copies, from benchmarks/native on a Xeon.
// An offloaded request is allocated and called back; one that stays is a plain call.
constexpr double stock_request_ns = 60;
constexpr double offloaded_request_ns = 450;
/// With every CPU allocating, they wait for the allocator's lock.
constexpr double crowded_request_ns = 550;
/// For all ciphers but AES, the kernel's XTS is a template. It encrypts each tweak with scalar
/// code, and goes over the data twice more.
constexpr double template_request_ns = 275;
constexpr double template_ns_per_byte = 0.35;

constexpr double warm_up_seconds = 0.03;
constexpr double run_seconds = 0.2;
constexpr u32 forecast_depth = 512;
constexpr u32 shortest_run = 8192;
/// For each thread: beyond its share of a cache.
constexpr std::size_t working_bytes = 32 << 20;

/// What one path takes of a CPU for each byte, and then waits for the GPU.
struct Cost {
    double ns_per_byte;
    double wait_ns = 0;
    double most_gbps = HUGE_VAL;
};

/// The geometric mean of one job's GB/s over the usual requests and depths, on an NVMe disk.
double everyday_gbps(Cost cost, u32 threads) {
    constexpr std::pair<double, double> shapes[] = {{1024, 8}, {1024, 1}, {128, 2}, {64, 1}};
    constexpr double disk_gbps = 7;
    constexpr double disk_and_wake_ups_ns = 90'000;
    constexpr double longest_piece = 128 * 1024;  // dm-crypt gives each to one CPU.
    const double cpus = std::min(threads, 8U);
    double product = 1;
    for (const auto& [kib, depth] : shapes) {
        const double bytes = kib * 1024;
        const double piece = std::min(bytes, longest_piece);
        const double trip_ns = disk_and_wake_ups_ns + bytes / disk_gbps + cost.wait_ns +
                               std::ceil(bytes / piece / cpus) * piece * cost.ns_per_byte;
        product *=
            std::min({depth * bytes / trip_ns, disk_gbps, cpus / cost.ns_per_byte, cost.most_gbps});
    }
    return std::pow(product, 1.0 / std::size(shapes));
}

}  // namespace

Forecast forecast_from(Operation operation, u32 sector_bytes, u32 threads, double cpu_gbps,
                       Rate rings) {
    const double round_bytes = static_cast<double>(threads) * sector_bytes;
    const double template_ns = operation.cipher == CipherId::aes
                                   ? 0
                                   : template_request_ns + template_ns_per_byte * sector_bytes;
    const double stock_ns = round_bytes / cpu_gbps + template_ns + stock_request_ns;
    // The GPU works meanwhile, so whichever of the two is slower sets the pace.
    const double offloaded_ns = std::max(
        round_bytes / rings.gbps, rings.cpu_seconds_per_gb * sector_bytes + crowded_request_ns);
    const Cost offloaded{rings.cpu_seconds_per_gb + offloaded_request_ns / sector_bytes,
                         rings.round_trip_us * 1000, rings.gbps};
    return {operation, sector_bytes, round_bytes / stock_ns, round_bytes / offloaded_ns,
            everyday_gbps(offloaded, threads) / everyday_gbps({stock_ns / sector_bytes}, threads)};
}

std::vector<Forecast> forecast(Engine& engine, u32 threads) {
    std::vector<Operation> operations = {Op::xts_decrypt, Op::cbc_decrypt, Op::cbc_encrypt};
    for (const CipherId cipher : other_ciphers) {
        operations.emplace_back(Op::xts_decrypt, cipher);
    }
    const StopSignal stop;
    const OpenSsl openssl;
    WorkingSet working_set(threads * working_bytes);
    LoadGenerator generator(engine, threads, openssl, working_set, stop);

    std::vector<Forecast> forecasts;
    for (const Operation operation : operations) {
        const double cpu_gbps = measure_cpu_gbps(operation, threads, working_set, run_seconds);
        for (const u32 sector_bytes : {4096, 512}) {
            const Point point{operation, sector_bytes, forecast_depth, threads, Path::always};
            generator.measure(point, warm_up_seconds);
            const Measurement rings = generator.measure(point, run_seconds);
            const Measurement run = generator.measure(
                {operation, sector_bytes, shortest_run / sector_bytes, 1, Path::always},
                warm_up_seconds);
            forecasts.push_back(forecast_from(operation, sector_bytes, threads, cpu_gbps,
                                              {rings.gbps, rings.cpu_seconds_per_gb, run.p50_us}));
        }
    }
    return forecasts;
}

}  // namespace gpucrypt::bench
