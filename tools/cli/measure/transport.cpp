// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/measure/transport.h"

#include <algorithm>

#include "gpu_worker/selftest/loopback.h"
#include "gpu_worker/support/noise.h"
#include "tools/cli/measure/threads.h"

namespace gpucrypt::cli {
namespace {

double median_round_trip_us(Loopback& loopback, double seconds) {
    const Bytes input(GPUCRYPT_PAGE, 1);
    Bytes result(input.size());
    std::vector<double> times;
    const auto end = Clock::now() + std::chrono::duration<double>(seconds);
    for (auto start = Clock::now(); times.size() < 3 || start < end; start = Clock::now()) {
        loopback.run(make_message(input, result.data(), {}, GPUCRYPT_ROW));
        times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

}  // namespace

u32 default_threads() { return std::clamp(std::thread::hardware_concurrency(), 3U, 16U) - 2; }

std::vector<Transport> measure_transport(Engine& engine, std::span<const Operation> operations,
                                         u32 threads, double seconds) {
    Loopback loopback(engine, {threads, default_ring_depth, threads, 0}, {.gives_way = false});
    Bytes input(GPUCRYPT_MAX_REQUEST);
    fill_with_noise(input, 1);
    std::vector<Transport> results;
    for (const Operation operation : operations) {
        for (u32 ring = 0; ring < threads; ++ring) {
            loopback.sender(ring).use_key(operation,
                                          std::span(input).first(longest_key(operation)));
        }
        // This comes first, since it also raises the GPU's clocks.
        const double gbps = measure_gbps(threads, seconds, [&](u32 ring) {
            return [&, ring, result = Bytes(input.size())]() mutable {
                loopback.run(make_message(input, result.data(), {}, GPUCRYPT_ROW), ring);
                return input.size();
            };
        });
        results.push_back({median_round_trip_us(loopback, seconds), gbps});
    }
    return results;
}

}  // namespace gpucrypt::cli
