// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Measurements of the GPU and its link with no ring involved. They use the current device.
#pragma once

#include "gpu_worker/operation.h"

namespace gpucrypt::bench {

class OpenSsl;

/// GB/s each way, with the copy engines moving data both ways at once, or only to the GPU.
double measure_link_gbps(bool both_ways = true);

/// The median round trip of 4 KiB of host memory through a kernel that does nothing else.
double measure_floor_us();

/// GB/s of the batch kernel on 4 KiB requests in device memory. Results are checked.
double measure_resident_gbps(Operation operation, u32 key_bytes, const OpenSsl& openssl);

/// Keeps a GPU busy with arithmetic, and returns how many launches it finished each second.
double compute_for(int gpu, double seconds);

}  // namespace gpucrypt::bench
