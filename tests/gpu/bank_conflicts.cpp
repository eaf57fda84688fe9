// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Launches the batch kernel for every cipher, mode and direction, on keys and data that would give
// a plain lookup table very different bank conflicts. Prints a line for each launch, with its time.
// tests/test_gpu_tools.py runs this under Nsight Compute.
#include <algorithm>

#include "benchmarks/noise.h"
#include "ctr_xts_kernels/batch.h"
#include "gpu_worker/operation.h"
#include "gpu_worker/support/text.h"
#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt::test {
namespace {

constexpr u32 length = 4096;
constexpr u32 count = 8192;

/// With seed 0 everything is zero, so that in ECB and CBC every lane looks up the same entry.
void launch(Operation operation, bool compact, u64 seed) {
    Bytes image(std::size_t{count} * (length + 64));
    if (seed != 0) {
        bench::fill_with_noise(image, seed);
    }
    const auto memory = cuda::upload<u8>(image);
    std::vector<Job> jobs;
    for (std::size_t at = 0; at < image.size(); at += length + 64) {
        Block iv{};
        std::memcpy(&iv, &image[at], sizeof iv);
        jobs.push_back({&memory[at + 64], &memory[at + 64], iv, &memory[at], length, operation.op,
                        static_cast<u8>(longest_key(operation)), operation.cipher});
    }
    const Batch batch(jobs, compact);
    const auto start = Clock::now();
    batch.launch();
    cuda::check(cudaDeviceSynchronize(), "run a batch");
    fmt::print("launch {} {} {} {}\n", compact ? "compact" : "wide", operation.name(), seed,
               (Clock::now() - start).count());
}

}  // namespace
}  // namespace gpucrypt::test

int main() try {
    for (const bool compact : {false, true}) {
        for (unsigned op = 1; op < GPUCRYPT_OP_COUNT; ++op) {
            for (unsigned seed = 0; seed < 3; ++seed) {
                gpucrypt::test::launch(gpucrypt::Operation::of(op), compact, seed);
            }
        }
    }
} catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
