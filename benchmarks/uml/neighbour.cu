// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Stands in for another program on the GPU: neighbour GPU PERIOD_US WORK_US
// It draws a frame in each period. For each byte of input, it prints how many microseconds each
// frame has taken since the last.
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "ctr_xts_kernels/cuda_support.h"

namespace {

using namespace gpucrypt::cuda;
using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

__global__ void shade(unsigned* pixel, unsigned steps) {
    unsigned colour = threadIdx.x;
    for (unsigned i = 0; i < steps; ++i) {
        colour = colour * colour + i;
    }
    *pixel = colour;
}

void draw_frames(std::chrono::microseconds period, Microseconds work) {
    const auto pixel = device_array<unsigned>(1);
    const unsigned blocks = 4 * attribute(cudaDevAttrMultiProcessorCount);
    const auto draw = [&](unsigned steps) {
        const auto start = Clock::now();
        shade<<<blocks, 256>>>(pixel.get(), steps);
        check(cudaDeviceSynchronize(), "draw a frame");
        return Microseconds(Clock::now() - start);
    };
    constexpr unsigned trial_steps = 200'000;
    auto trial = Microseconds::max();
    for (int i = 0; i < 16; ++i) {
        trial = std::min(trial, draw(trial_steps));
    }
    pollfd input{STDIN_FILENO, POLLIN, 0};
    std::string times;
    for (auto due = Clock::now();; due = std::max(due + period, Clock::now())) {
        std::this_thread::sleep_until(due);
        times += std::to_string(draw(trial_steps * (work / trial)).count()) + " ";
        if (char asked = 0; ::poll(&input, 1, 0) > 0) {
            if (::read(STDIN_FILENO, &asked, 1) != 1) {
                return;
            }
            std::puts(times.c_str());
            std::fflush(stdout);
            times.clear();
        }
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) {
        throw std::invalid_argument("usage: neighbour GPU PERIOD_US WORK_US");
    }
    ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
    check(cudaSetDevice(std::stoi(argv[1])), "open the GPU");
    draw_frames(std::chrono::microseconds(std::stoi(argv[2])), Microseconds(std::stoi(argv[3])));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "neighbour: %s\n", error.what());
    return 1;
}
