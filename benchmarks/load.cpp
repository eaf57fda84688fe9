// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/load.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>

#include "benchmarks/noise.h"

namespace gpucrypt::bench {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

double quantile_us(const std::vector<u32>& sorted_ns, double fraction) {
    const auto place =
        static_cast<std::size_t>(fraction * static_cast<double>(sorted_ns.size() - 1));
    return sorted_ns.at(place) / 1e3;
}

}  // namespace

void stay_on_cpu_of(u32 thread) {
    const auto cpus = usable_cpus();
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpus[cpus.size() - 1 - thread % cpus.size()], &set);
    ::sched_setaffinity(0, sizeof set, &set);
}

Measurement Series::summary() {
    const auto requests = static_cast<double>(tally.offloaded + tally.on_cpu);
    const double gigabytes = requests * point.bytes / 1e9;
    std::sort(tally.latencies_ns.begin(), tally.latencies_ns.end());
    return {point,
            gigabytes / seconds,
            quantile_us(tally.latencies_ns, 0.5),
            quantile_us(tally.latencies_ns, 0.99),
            quantile_us(tally.latencies_ns, 1),
            cpu_seconds / gigabytes,
            static_cast<double>(tally.offloaded) / requests,
            tally.checked,
            error() * gigabytes / seconds};
}

double Series::mean_rate() const {
    return std::reduce(rates.begin(), rates.end()) / static_cast<double>(rates.size());
}

double Series::error() const {
    const auto runs = static_cast<double>(rates.size());
    const double mean = mean_rate();
    double squares = 0;
    for (const double rate : rates) {
        squares += (rate - mean) * (rate - mean);
    }
    return runs > 1 ? std::sqrt(squares / (runs - 1) / runs) / mean : 0;
}

std::vector<int> usable_cpus() {
    cpu_set_t set;
    checked(::sched_getaffinity(0, sizeof set, &set), "read the CPU affinity");
    std::vector<int> cpus;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (CPU_ISSET(cpu, &set)) {
            cpus.push_back(cpu);
        }
    }
    return cpus;
}

double process_cpu_seconds() {
    timespec time{};
    checked(::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time), "read the CPU time");
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

WorkingSet::WorkingSet(std::size_t bytes) : input_(bytes), output_(bytes) {
    fill_with_noise(input_.bytes(), 1);
    fill_with_noise(output_.bytes(), 2);
}

Slice WorkingSet::part(u32 index, u32 parts) {
    const std::size_t size = input_.bytes().size() / parts / GPUCRYPT_PAGE * GPUCRYPT_PAGE;
    std::size_t& position = positions_.at(index);
    position = gpucrypt_round_up(position, GPUCRYPT_PAGE);
    return {input_.bytes().subspan(index * size, size), &output_.bytes()[index * size], position};
}

LoadGenerator::LoadGenerator(Engine& engine, u32 rings, const OpenSsl& openssl,
                             WorkingSet& working_set, const StopSignal& stop,
                             const LaunchLimits& limits)
    : loopback_(engine, {rings, default_ring_depth, default_key_slots, 0}, limits),
      openssl_(openssl),
      working_set_(working_set),
      stop_(stop) {
    const Arena& arena = loopback_.arena();
    fill_with_noise(arena.bytes().subspan(gpucrypt_layout_of(&arena.geometry()).data), 3);
}

void LoadGenerator::extend(Series& series, double seconds) {
    if (stop_.arrives_within(Duration::zero())) {
        throw Interrupted();
    }
    const Point& point = series.point;
    if (point.path == Path::automatic && !series.judge) {
        series.judge = std::make_unique<Judge>(time_costs(openssl_, point.operation, point.bytes),
                                               point.bytes);
    }
    // Late enough for every thread to be ready.
    const auto start = Clock::now() + 3ms;
    const auto deadline = start + std::chrono::duration_cast<Duration>(Seconds(seconds));
    const auto produce = [&](u32 index) {
        stay_on_cpu_of(index);
        LoadThread thread(loopback_, index, point, openssl_,
                          working_set_.part(index, point.threads), series.judge.get());
        std::this_thread::sleep_until(start);
        return thread.run(deadline);
    };

    const double cpu_before = process_cpu_seconds();
    std::vector<std::future<Tally>> running;
    for (u32 i = 0; i < point.threads; ++i) {
        running.push_back(std::async(std::launch::async, produce, i));
    }
    std::ranges::for_each(running, &std::future<Tally>::wait);
    const double elapsed = Seconds(Clock::now() - start).count();
    series.seconds += elapsed;
    series.cpu_seconds += process_cpu_seconds() - cpu_before;
    Tally run;
    for (auto& thread : running) {
        run.add(thread.get());
    }
    series.tally.add(run);
    series.rates.push_back(static_cast<double>(run.offloaded + run.on_cpu) / elapsed);
}

}  // namespace gpucrypt::bench
