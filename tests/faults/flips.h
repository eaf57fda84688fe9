// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A trial works on one cell, and flips one bit at one moment. The moments are those between the
// stages of that work, and those within a stage at which one side takes over from the other.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "crypto_provider/uapi/gpucrypt.h"
#include "ctr_xts_kernels/op.h"

namespace gpucrypt::test {

/// What the arena has of a cell.
struct alignas(Block) FlipCase {
    static constexpr u32 most_rows = 2;

    gpucrypt_order order;
    gpucrypt_key_slot slot;
    gpucrypt_receipt receipt;
    u8 data[GPUCRYPT_PAGE];
    u64 seeds[most_rows];  ///< Of the module's sums of the result.
};

struct Flip {
    static constexpr u32 none = ~0U;

    u32 bit = 0;
    u32 moment = none;
};

struct FlipOutcome {
    u32 bits;     ///< How many there are to flip.
    u32 moments;  ///< Likewise.
    u64 receipt;
    gpucrypt_sums sums[FlipCase::most_rows];
    u64 sums_of_memory[FlipCase::most_rows];  ///< What the module makes of the result.
};

std::vector<FlipOutcome> flip_on_host(const FlipCase& given, std::span<const Flip> flips);
std::vector<FlipOutcome> flip_on_gpu(const FlipCase& given, std::span<const Flip> flips);

}  // namespace gpucrypt::test
