// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A trial runs one tile of a job, and flips one bit at one moment. The moments are the start and
// the end of each call of the cipher.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ctr_xts_kernels/job.h"

namespace gpucrypt::test {

struct FlipCase {
    static constexpr u32 most_bytes = 4096;

    /// A job whose key is expanded, and a later one that finds that key in the cache.
    enum Phase : u32 { expansion, work };

    alignas(Block) u8 input[most_bytes];  ///< With a run's IVs.
    alignas(Block) u8 key[64];
    Job job;  ///< Without its pointers.
    Tile tile;
    u64 seed;  ///< Of the module's sum of the result.
    Phase phase;
};

struct Flip {
    static constexpr u32 none = ~0U;

    u32 bit = 0;
    u32 moment = none;
};

struct FlipOutcome {
    enum End : u32 { hung, finished, left_out };

    End end;
    u32 bits;     ///< How many the phase has.
    u32 moments;  ///< Likewise.
    u64 input_sum;
    u64 result_sum;
    u64 sum_of_memory;  ///< What the module makes of the result.
};

class Flipper {
public:
    /// A trial's buffers take so much.
    static constexpr u64 stride = 4UL * FlipCase::most_bytes;
    /// No 32-bit offset from a buffer leads past this.
    static constexpr u64 reach = u64{1} << 32;

    virtual ~Flipper() = default;

    [[nodiscard]] virtual u32 lanes() const = 0;
    virtual std::vector<FlipOutcome> run(const FlipCase& given, std::span<const Flip> flips) = 0;
};

std::unique_ptr<Flipper> make_host_flipper();
std::unique_ptr<Flipper> make_cuda_flipper();

}  // namespace gpucrypt::test
