// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The load generator: runs producers against an engine, and measures them.
#pragma once

#include "benchmarks/load_thread.h"
#include "gpu_worker/support/service.h"

namespace gpucrypt::bench {

struct Measurement {
    Point point;
    double gbps = 0;
    double p50_us = 0;
    double p99_us = 0;
    double worst_us = 0;
    double cpu_seconds_per_gb = 0;  ///< Of the whole process: polling and the worker too.
    double offloaded_share = 0;
    u64 checked = 0;
    double gbps_error = 0;  ///< The standard error.
};

/// Input and output, far larger than a cache.
class WorkingSet {
public:
    explicit WorkingSet(std::size_t bytes);

    Slice part(u32 index, u32 parts);

private:
    Mapping input_;
    Mapping output_;
    std::array<std::size_t, most_useful_rings> positions_{};
};

/// The runs at one point, added up. The policy's state lasts from one to the next.
struct Series {
    explicit Series(const Point& at) : point(at) {}

    Measurement summary();
    [[nodiscard]] double mean_rate() const;
    /// The standard error of that mean, as a share of it. Zero for one run.
    [[nodiscard]] double error() const;

    Point point;
    std::unique_ptr<Judge> judge;  ///< For Path::automatic.
    Tally tally;
    std::vector<double> rates;  ///< Requests a second, in each run.
    double seconds = 0;
    double cpu_seconds = 0;
};

struct Interrupted : std::runtime_error {
    Interrupted() : runtime_error("interrupted") {}
};

class LoadGenerator {
public:
    LoadGenerator(Engine& engine, u32 rings, const OpenSsl& openssl, WorkingSet& working_set,
                  const StopSignal& stop, const LaunchLimits& limits = {});

    /// Throws Interrupted once the stop signal has come.
    void extend(Series& series, double seconds);

    Measurement measure(const Point& point, double seconds) {
        Series series(point);
        extend(series, seconds);
        return series.summary();
    }

private:
    Loopback loopback_;
    const OpenSsl& openssl_;
    WorkingSet& working_set_;
    const StopSignal& stop_;
};

double process_cpu_seconds();

/// Those that this thread may run on.
std::vector<int> usable_cpus();

/// Pins the calling thread, which has this number among its like. The first gets the last CPU.
void stay_on_cpu_of(u32 thread);

}  // namespace gpucrypt::bench
