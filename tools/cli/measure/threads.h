// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Runs a load on several threads for a given time.
#pragma once

#include <future>
#include <vector>

#include "gpu_worker/support/program.h"

namespace gpucrypt::cli {

/// `prepare(thread)` returns a function that does some work and returns its bytes.
template <class Prepare>
double measure_gbps(u32 threads, double seconds, const Prepare& prepare) {
    const auto load = [&](u32 thread) {
        auto work = prepare(thread);
        const auto start = Clock::now();
        std::chrono::duration<double> elapsed{};
        double bytes = 0;
        for (; elapsed.count() < seconds; elapsed = Clock::now() - start) {
            bytes += static_cast<double>(work());
        }
        return bytes / elapsed.count() / 1e9;
    };
    std::vector<std::future<double>> running;
    for (u32 thread = 0; thread < threads; ++thread) {
        running.push_back(std::async(std::launch::async, load, thread));
    }
    double sum = 0;
    for (auto& thread : running) {
        sum += thread.get();
    }
    return sum;
}

}  // namespace gpucrypt::cli
