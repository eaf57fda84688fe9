// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/load.h"

#include <algorithm>
#include <deque>
#include <future>

#include "benchmarks/noise.h"

namespace gpucrypt::bench {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

double quantile_us(const std::vector<u32>& sorted_ns, double fraction) {
    const auto place = static_cast<std::size_t>(fraction * static_cast<double>(sorted_ns.size() - 1));
    return sorted_ns.at(place) / 1e3;
}

Measurement summarise(const Point& point, Tally total, double seconds, double cpu_seconds) {
    const auto requests = static_cast<double>(total.offloaded + total.on_cpu);
    const double gigabytes = requests * point.bytes / 1e9;
    std::sort(total.latencies_ns.begin(), total.latencies_ns.end());
    return {point,
            gigabytes / seconds,
            quantile_us(total.latencies_ns, 0.5),
            quantile_us(total.latencies_ns, 0.99),
            quantile_us(total.latencies_ns, 1),
            cpu_seconds / gigabytes,
            static_cast<double>(total.offloaded) / requests,
            total.checked};
}

}  // namespace

double process_cpu_seconds() {
    timespec time{};
    checked(::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time), "read the CPU time");
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

WorkingSet::WorkingSet(std::size_t bytes) : input_(bytes), output_(bytes) {
    fill_with_noise(input_.bytes(), 1);
    fill_with_noise(output_.bytes(), 2);
}

Territory WorkingSet::part(u32 index, u32 parts) {
    const std::size_t size = input_.bytes().size() / parts / GPUCRYPT_PAGE * GPUCRYPT_PAGE;
    std::size_t& position = positions_.at(index);
    position = gpucrypt_round_up(position, GPUCRYPT_PAGE);
    return {input_.bytes().subspan(index * size, size), &output_.bytes()[index * size], position};
}

LoadGenerator::LoadGenerator(Engine& engine, u32 rings, const OpenSsl& openssl,
                             WorkingSet& working_set, const Pacing& pacing)
    : loopback_(engine, {rings, default_ring_depth, default_key_slots, 0}, pacing),
      openssl_(openssl),
      working_set_(working_set) {
    const Arena& arena = loopback_.arena();
    fill_with_noise(arena.bytes().subspan(gpucrypt_layout_of(&arena.geometry()).data), 3);
}

Measurement LoadGenerator::measure(const Point& point, double seconds) {
    std::deque<Producer> producers;
    for (u32 i = 0; i < point.threads; ++i) {
        producers.emplace_back(loopback_, i, point, openssl_, working_set_.part(i, point.threads));
    }
    // Late enough for every thread to be there.
    const auto start = Clock::now() + 2ms;
    const auto deadline = start + std::chrono::duration_cast<Duration>(Seconds(seconds));
    const double cpu_before = process_cpu_seconds();
    std::vector<std::future<Tally>> running;
    running.reserve(producers.size());
    for (Producer& producer : producers) {
        running.push_back(std::async(std::launch::async, [&producer, start, deadline] {
            std::this_thread::sleep_until(start);
            return producer.run(deadline);
        }));
    }
    std::ranges::for_each(running, &std::future<Tally>::wait);
    const double elapsed = Seconds(Clock::now() - start).count();
    const double cpu_seconds = process_cpu_seconds() - cpu_before;

    Tally total;
    for (auto& thread : running) {
        const Tally tally = thread.get();
        total.offloaded += tally.offloaded;
        total.on_cpu += tally.on_cpu;
        total.checked += tally.checked;
        std::ranges::copy(tally.latencies_ns, std::back_inserter(total.latencies_ns));
    }
    return summarise(point, std::move(total), elapsed, cpu_seconds);
}

}  // namespace gpucrypt::bench
