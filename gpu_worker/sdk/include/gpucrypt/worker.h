// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Turns a function on a GPU into a worker for one named service. See services.md in the manual.
// With CMake: find_package(gpucrypt), and link to gpucrypt::worker.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace gpucrypt::worker {

/// Both buffers lie in the arena. They are aligned to 16 bytes, are not empty, and do not overlap.
/// A guest can change their bytes at any time, so bound whatever is read from them.
struct Job {
    std::span<const std::uint8_t> input;
    std::span<std::uint8_t> output;
    std::array<std::uint8_t, 16> parameters;
};

struct Setup {
    std::span<std::uint8_t> arena;  ///< To register with CUDA. It outlasts the service.
    int gpu;                        ///< From --gpu, in nvidia-smi's order.
    bool emulated;                  ///< From --engine emulated: use no GPU.
};

/// An exception ends the program, and the CPU redoes the jobs that it had.
class Service {
public:
    virtual ~Service() = default;

    /// Whether the lengths and parameters are valid. A refusal ends the attachment, so the
    /// module's `accepts` must refuse the same jobs first.
    [[nodiscard]] virtual bool accepts(const Job& job) const = 0;

    /// Writes every byte of each job's output, and returns when the CPU can see them all.
    virtual void compute(std::span<const Job> jobs) = 0;
};

/// compute() gets no more at once.
inline constexpr std::size_t most_jobs = 256;

using Factory = std::function<std::unique_ptr<Service>(const Setup&)>;

/// The whole of main(): reads the command line, makes an arena and the service, and serves the
/// module or a guest until SIGTERM. Call it before any thread starts, and so before CUDA.
int run(const char* name, std::uint32_t version, int argc, char** argv, const Factory& make);

}  // namespace gpucrypt::worker
