// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/sweep.h"

#include <algorithm>
#include <set>

#include "gpu_worker/support/program.h"

namespace gpucrypt::bench {
namespace {

constexpr u32 sizes[] = {512, 4096, 16384, 65536};
constexpr u32 deepest = default_ring_depth;

/// Every size and depth for the main operations; 4 KiB, shallow and deep, for the others.
std::set<Point> grid(std::initializer_list<Op> main_ops, const std::set<u32>& thread_counts) {
    std::set<Point> points;
    for (const u32 threads : thread_counts) {
        for (const Op op : main_ops) {
            for (const u32 bytes : sizes) {
                // The deepest is a full ring.
                for (const u32 depth : {1U, 32U, deepest / gpucrypt_pages_for(bytes)}) {
                    points.insert({op, bytes, depth, threads});
                }
            }
        }
    }
    for (u32 op = GPUCRYPT_OP_XTS_ENCRYPT; op < GPUCRYPT_OP_COUNT; ++op) {
        points.insert({Operation::of(op), 4096, 1, 1});
        points.insert({Operation::of(op), 4096, deepest, *thread_counts.rbegin()});
    }
    return points;
}

/// The worst of many noisy ratios would measure the noise. So where paths are compared, a point
/// gets more rounds until the mean is steady for each path that is near the best.
bool wants_more_runs(const std::map<Path, Series>& series, u32 done, u32 repeats) {
    constexpr double steady = 0.01;
    constexpr u32 most_rounds = 6;
    if (done == 0 || done % repeats != 0) {
        return true;
    }
    double best = 0;
    for (const auto& [path, runs] : series) {
        best = std::max(best, runs.mean_rate());
    }
    const auto unsettled = [&](const auto& one) {
        return one.second.mean_rate() > best / 2 && one.second.error() > steady;
    };
    return series.size() > 1 && done < most_rounds * repeats &&
           std::ranges::any_of(series, unsettled);
}

/// The paths take turns, in every order, since a run changes the clocks that the next one gets.
std::map<Point, Measurement> measure_all(const char* section, const std::set<Point>& points,
                                         std::vector<Path> paths, LoadGenerator& generator,
                                         const Options& options, Report& report) {
    std::map<Point, Measurement> measured;
    std::size_t done = 0;
    for (Point point : points) {
        if (done++ % 8 == 0) {
            log("{}: point {} of {}", section, done, points.size());
        }
        point.path = paths.front();
        generator.measure(point, options.seconds);  // Only to warm up.
        std::map<Path, Series> series;
        for (u32 runs = 0; wants_more_runs(series, runs, options.repeats); ++runs) {
            for (const Path path : paths) {
                point.path = path;
                generator.extend(series.try_emplace(path, point).first->second, options.seconds);
            }
            std::ranges::next_permutation(paths);
        }
        for (auto& [path, runs] : series) {
            measured[runs.point] = report.points.emplace_back(runs.summary());
        }
    }
    return measured;
}

/// Of AES-256-XTS encryption, at whatever depth and thread count gave most.
double best_gbps(const std::map<Point, Measurement>& measured, u32 bytes, Path path) {
    double best = 0;
    for (const auto& [point, measurement] : measured) {
        if (point.operation == Op::xts_encrypt && point.bytes == bytes && point.path == path) {
            best = std::max(best, measurement.gbps * measurement.offloaded_share);
        }
    }
    return best;
}

void add_ratio(Report& report, const std::string& key, double value, const char* ceiling) {
    if (const auto found = report.ceilings.find(ceiling); found != report.ceilings.end()) {
        report.ratios[key] = value / found->second;
    }
}

}  // namespace

void sweep_ring(LoadGenerator& generator, const Options& options, Report& report) {
    const auto points =
        grid({Op::copy, Op::xts_encrypt}, {1, std::min(4U, options.threads), options.threads});
    const auto measured = measure_all("ring", points, {Path::in_arena}, generator, options, report);
    add_ratio(report, "ring_over_link", best_gbps(measured, 4096, Path::in_arena), "link_gbps");
    add_ratio(report, "ring512_over_link", best_gbps(measured, 512, Path::in_arena), "link_gbps");
    add_ratio(report, "latency_over_floor", measured.at({Op::xts_encrypt, 4096, 1, 1}).p50_us,
              "floor_us");
}

void sweep_other_ciphers(LoadGenerator& generator, u32 rings, const Options& options,
                         Report& report) {
    const auto full = [](Operation operation, u32 threads) {
        return Point{operation, 4096, deepest, threads};
    };
    std::set<Point> points;
    for (const CipherId cipher : other_ciphers) {
        points.insert({full({Op::xts_encrypt, cipher}, 1), full({Op::xts_encrypt, cipher}, rings),
                       full({Op::xts_decrypt, cipher}, rings)});
    }
    const auto measured =
        measure_all("other ciphers", points, {Path::in_arena}, generator, options, report);
    for (const CipherId cipher : other_ciphers) {
        const auto gbps = [&](Op op) { return measured.at(full({op, cipher}, rings)).gbps; };
        add_ratio(report, fmt::format("{}_over_link", name_of(cipher)),
                  std::min(gbps(Op::xts_encrypt), gbps(Op::xts_decrypt)), "link_gbps");
    }
}

void sweep_policy(LoadGenerator& generator, const Options& options, Report& report) {
    const auto points = grid({Op::xts_encrypt, Op::cbc_encrypt}, {1, options.threads});
    const auto measured = measure_all(
        "policy", points, {Path::never, Path::always, Path::automatic}, generator, options, report);
    const auto at = [&](Point point, Path path) {
        point.path = path;
        return measured.at(point);
    };
    const auto cpu_saving = [&](Op op) {
        const Point point{op, 4096, deepest, 1};
        return at(point, Path::never).cpu_seconds_per_gb /
               at(point, Path::always).cpu_seconds_per_gb;
    };
    add_ratio(report, "copied_over_link", best_gbps(measured, 4096, Path::always), "link_gbps");
    report.ratios["xts_cpu_saving"] = cpu_saving(Op::xts_encrypt);
    report.ratios["cbc_cpu_saving"] = cpu_saving(Op::cbc_encrypt);

    double over_cpu = std::numeric_limits<double>::max();
    double over_best = over_cpu;
    for (const Point& point : points) {
        const double automatic = at(point, Path::automatic).gbps;
        const double never = at(point, Path::never).gbps;
        over_cpu = std::min(over_cpu, automatic / never);
        over_best = std::min(over_best, automatic / std::max(never, at(point, Path::always).gbps));
    }
    report.ratios["auto_over_cpu"] = over_cpu;
    report.ratios["auto_over_best"] = over_best;
}

}  // namespace gpucrypt::bench
