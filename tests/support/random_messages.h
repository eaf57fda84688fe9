// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "gpu_worker/selftest/loopback.h"

namespace gpucrypt::test {

/// Every mode, direction and key size, with lengths up to `longest` that favour the edges.
/// Neighbours often have one key and length.
std::vector<Message> random_messages(u64 seed, std::size_t count, u32 longest);

/// Each is several sectors of one size, as dm-crypt has them. `longest` is a page or more.
std::vector<Message> random_sectors(u64 seed, std::size_t count, u32 longest);

/// For a failure's text.
std::string describe(const Message& message);

}  // namespace gpucrypt::test
