// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the worker and other CUDA programs get from one GPU.
#pragma once

#include <deque>
#include <functional>

#include "benchmarks/bench.h"
#include "benchmarks/neighbour.h"
#include "benchmarks/report.h"

namespace gpucrypt::bench {

inline constexpr u32 most_neighbours = 4;
using Neighbours = std::deque<Neighbour>;
using GeneratorMaker = std::function<std::unique_ptr<LoadGenerator>(const LaunchLimits&)>;

void measure_sharing(const GeneratorMaker& make_generator, const Neighbours& neighbours,
                     const Options& options, Report& report);

}  // namespace gpucrypt::bench
