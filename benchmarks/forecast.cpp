// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/forecast.h"

#include "benchmarks/load.h"

namespace gpucrypt::bench {
namespace {

// CPU time for each request beyond the cipher or the copies, from benchmarks/native on a Xeon.
// An offloaded request is allocated, queued and called back; one that stays is a plain call.
constexpr double stock_request_ns = 60;
constexpr double offloaded_request_ns = 900;

constexpr double warm_up_seconds = 0.03;
constexpr double run_seconds = 0.15;
constexpr u32 depth = 512;
/// For each thread: beyond its share of a cache.
constexpr std::size_t working_bytes = 16 << 20;

}  // namespace

Forecast forecast_from(Operation operation, u32 sector_bytes, u32 threads, Rate cpu, Rate rings) {
    const double round_bytes = static_cast<double>(threads) * sector_bytes;
    const double stock_ns = round_bytes / cpu.gbps + stock_request_ns;
    // The GPU works meanwhile, so whichever of the two is slower sets the pace.
    const double offloaded_ns = std::max(
        round_bytes / rings.gbps, rings.cpu_seconds_per_gb * sector_bytes + offloaded_request_ns);
    return {operation, sector_bytes, round_bytes / stock_ns, round_bytes / offloaded_ns};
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
        for (const u32 sector_bytes : {4096, 512}) {
            const auto measure = [&](Path path) {
                const Point point{operation, sector_bytes, depth, threads, path};
                generator.measure(point, warm_up_seconds);
                const Measurement measured = generator.measure(point, run_seconds);
                return Rate{measured.gbps, measured.cpu_seconds_per_gb};
            };
            const Rate cpu = measure(Path::never);
            forecasts.push_back(
                forecast_from(operation, sector_bytes, threads, cpu, measure(Path::always)));
        }
    }
    return forecasts;
}

}  // namespace gpucrypt::bench
