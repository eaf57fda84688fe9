// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Takes the place of gpu_probes.cpp in a build without nvcc, where no cuda engine can be made.
#include "benchmarks/gpu_probes.h"
#include "gpu_worker/engine.h"

namespace gpucrypt::bench {

double measure_link_gbps(bool /*both_ways*/) { throw std::runtime_error(cuda_obstacle(0)); }

double measure_floor_us() { throw std::runtime_error(cuda_obstacle(0)); }

double measure_resident_gbps(Operation /*operation*/, u32 /*key_bytes*/,
                             const OpenSsl& /*openssl*/) {
    throw std::runtime_error(cuda_obstacle(0));
}

double compute_for(int gpu, double /*seconds*/) { throw std::runtime_error(cuda_obstacle(gpu)); }

}  // namespace gpucrypt::bench
