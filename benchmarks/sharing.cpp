// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/sharing.h"

#include "gpu_worker/support/program.h"

namespace gpucrypt::bench {
namespace {

/// The combined speed of the first `count` neighbours while `work` runs.
template <class Work>
double speed_beside(const Neighbours& neighbours, u32 count, double seconds, Work work) {
    for (u32 i = 0; i < count; ++i) {
        neighbours[i].start(seconds);
    }
    work();
    double speed = 0;
    for (u32 i = 0; i < count; ++i) {
        speed += neighbours[i].speed();
    }
    return speed;
}

}  // namespace

void measure_sharing(const GeneratorMaker& make_generator, const Neighbours& neighbours,
                     const Options& options, Report& report) {
    log("sharing the GPU with compute programs");
    const double seconds = 20 * options.seconds;  // Many of the GPU's time slices.
    const auto nothing = [] {};
    speed_beside(neighbours, most_neighbours, 0, nothing);  // Creates their contexts.
    const double alone = speed_beside(neighbours, 1, seconds, nothing);
    {
        const auto generator = make_generator({});
        generator->measure({}, options.seconds);
        speed_beside(neighbours, 1, options.seconds, nothing);  // Meanwhile the last launch ends.
        const double cpu_before = process_cpu_seconds();
        const double idle_seconds = 5 * seconds;
        report.idle["idle_neighbour_speed"] =
            speed_beside(neighbours, 1, idle_seconds, nothing) / alone;
        report.idle["idle_cpu_percent"] = 100 * (process_cpu_seconds() - cpu_before) / idle_seconds;
    }

    const auto add = [&](u32 count, u32 max_share, const Point& point) {
        LaunchLimits limits;
        limits.max_share = max_share;
        limits.gives_way = max_share == 100;
        const auto generator = make_generator(limits);
        Measurement worker;
        const double speed = speed_beside(neighbours, count, seconds,
                                          [&] { worker = generator->measure(point, seconds); });
        report.sharing.push_back({count, max_share, worker, speed / alone});
    };
    // Each neighbour spins on a CPU while it waits for the GPU.
    const u32 threads = std::max(options.threads, most_neighbours + 1) - most_neighbours;
    const Point bulk{Op::xts_encrypt, 4096, default_ring_depth, threads};
    for (const u32 count : {0U, 1U, most_neighbours}) {
        add(count, 100, bulk);
    }
    for (const u32 count : {0U, 1U}) {
        add(count, 25, bulk);
    }
    for (const u32 count : {0U, 1U, most_neighbours}) {
        for (const Path path : {Path::never, Path::always, Path::automatic}) {
            add(count, 100, {{Op::xts_encrypt, CipherId::serpent}, 4096, 64, 1, path});
        }
    }
}

}  // namespace gpucrypt::bench
