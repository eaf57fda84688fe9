// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What `gpucrypt bench` has found, for people and for programs.
#pragma once

#include "tools/cli/measure/comparison.h"

namespace gpucrypt::cli {

struct Measured {
    std::string title;  ///< For people. It has the volume's name and paths.
    std::string encryption;
    u64 sector_bytes = 512;
    std::vector<std::string> fallbacks{};
    std::vector<Comparison> comparisons{};
    std::string
        why_on_cpu{};       ///< If next to nothing was offloaded: the commonest reason's counter.
    double other_mbps = 0;  ///< Of I/O on the same volume or disks.
    double other_cpus = 0;  ///< That were busy just before.

    [[nodiscard]] bool other_io_disturbs() const;
    [[nodiscard]] bool other_programs_disturb() const { return other_cpus > 0.5; }
};

struct BenchReport {
    std::string version;
    std::string cpu;
    unsigned cpus = 0;
    std::string kernel;
    std::string engine;
    std::string gpu;
    std::string link{};
    std::string driver{};  ///< NVIDIA's.
    bool emulated = false;
    bool in_memory = false;
    std::vector<Measured> volumes{};
};

std::string bench_as_text(const BenchReport& report);

/// It has no name, path or key.
std::string bench_as_json(const BenchReport& report);

}  // namespace gpucrypt::cli
