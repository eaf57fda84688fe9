// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Finds the two devices that QEMU gives a guest for gpucrypt.
#pragma once

#include <vector>

#include "ctr_xts_kernels/block.h"
#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt::guest {

/// The virtio-serial port, in non-blocking mode.
UniqueFd open_port();

/// Every ivshmem device, in the form that GPUCRYPT_MEMORY_IVSHMEM takes.
std::vector<u64> ivshmem_addresses();

}  // namespace gpucrypt::guest
