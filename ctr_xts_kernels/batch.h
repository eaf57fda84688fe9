// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Runs a list of jobs in one launch. Keys, modes, directions and lengths may be mixed.
#pragma once

#include <span>

#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/sides.h"
#include "ctr_xts_kernels/variant.h"

namespace gpucrypt {

struct PlacedTile {
    u32 first_job;
    u32 jobs;  ///< One, but for CBC encryptions.
    Tile tile;
};

struct BatchPlan {
    const Job* jobs;
    Sums* sums;
    const PlacedTile* tiles;
    u32 tile_count;
};

class Batch {
public:
    /// The jobs' pointers must be valid on the current device, and no job may touch another's
    /// output. Throws std::invalid_argument for a bad job. `compact` forces the small tables.
    explicit Batch(std::span<const Job> jobs, bool compact = false);

    /// Starts the work, and may be repeated.
    void launch(cudaStream_t stream = nullptr) const;

    /// On the device: what the last launch found for each job.
    [[nodiscard]] std::span<const Sums> sums() const { return {sums_.get(), count_}; }

private:
    Variant<BatchPlan> variant_;
    u32 blocks_;
    std::size_t count_;
    cuda::DeviceArray<Job> jobs_;
    cuda::DeviceArray<Sums> sums_;
    cuda::DeviceArray<PlacedTile> tiles_;
    BatchPlan plan_{};
};

}  // namespace gpucrypt
