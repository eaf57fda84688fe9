// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/forecast.h"

#include "benchmarks/cpu_rate.h"

namespace gpucrypt::bench {
namespace {

// CPU time for each request beyond the cipher or the copies, from benchmarks/native on a Xeon.
// An offloaded request is allocated, queued and called back; one that stays is a plain call.
constexpr double stock_request_ns = 60;
constexpr double offloaded_request_ns = 900;
/// For all ciphers but AES, the kernel's XTS is a template that goes over the data twice more.
constexpr double template_ns_per_byte = 0.35;

constexpr double warm_up_seconds = 0.03;
constexpr double run_seconds = 0.2;
constexpr u32 forecast_depth = 512;
/// For each thread: beyond its share of a cache.
constexpr std::size_t working_bytes = 32 << 20;

}  // namespace

Forecast forecast_from(Operation operation, u32 sector_bytes, u32 threads, double cpu_gbps,
                       Rate rings) {
    const double round_bytes = static_cast<double>(threads) * sector_bytes;
    const double template_ns =
        operation.cipher == CipherId::aes ? 0 : template_ns_per_byte * sector_bytes;
    const double stock_ns = round_bytes / cpu_gbps + template_ns + stock_request_ns;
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
        const double cpu_gbps = measure_cpu_gbps(operation, threads, working_set, run_seconds);
        for (const u32 sector_bytes : {4096, 512}) {
            const Point point{operation, sector_bytes, forecast_depth, threads, Path::always};
            generator.measure(point, warm_up_seconds);
            const Measurement rings = generator.measure(point, run_seconds);
            forecasts.push_back(forecast_from(operation, sector_bytes, threads, cpu_gbps,
                                              {rings.gbps, rings.cpu_seconds_per_gb}));
        }
    }
    return forecasts;
}

}  // namespace gpucrypt::bench
