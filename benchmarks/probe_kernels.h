// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The kernels of gpu_probes.cpp.
#pragma once

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::bench {

/// In pinned host memory. For each new value of `asked`, the kernel adds one to every word
/// and copies the value to `answered`.
struct Mailbox {
    alignas(128) u32 asked;
    alignas(128) u32 answered;
    alignas(128) u32 words[1024];
};

/// The kernel ends after `rounds`, or after a few seconds.
void launch_echo(Mailbox* mailbox, u32 rounds);

/// About a millisecond's arithmetic on every multiprocessor.
void launch_arithmetic(float* sink, u32 multiprocessors);

}  // namespace gpucrypt::bench
