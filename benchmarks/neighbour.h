// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A compute program that shares the GPU with the worker.
#pragma once

#include <sys/types.h>

#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt::bench {

class Neighbour {
public:
    /// It forks, so make it before this process uses CUDA or starts a thread.
    explicit Neighbour(int gpu);
    ~Neighbour();
    Neighbour(const Neighbour&) = delete;
    Neighbour& operator=(const Neighbour&) = delete;

    void start(double seconds) const;

    /// Waits for the end of the run, and returns its launches a second.
    [[nodiscard]] double speed() const;

private:
    UniqueFd line_;
    pid_t child_ = 0;
};

}  // namespace gpucrypt::bench
