// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Reads a block device with direct I/O, for a given time.
#pragma once

#include <atomic>

#include "tools/cli/devices/devices.h"

namespace gpucrypt::cli {

struct Load {
    const char* name;
    u32 threads;  ///< Each has one request in flight.
    u32 request_bytes;
};

inline constexpr Load loads[] = {{"one stream", 1, 1 << 20}, {"deep queue", 16, 256 << 10}};

struct Sample {
    double bytes = 0;
    double seconds = 0;
    double cpu_seconds =
        0;  ///< Of the whole machine, since dm-crypt works in the kernel's threads.
};

/// The time for which all CPUs together have been busy since the boot.
double busy_cpu_seconds();

/// Each read follows the last, so none finds data that another has left in a cache, until the
/// device has been read to its end.
class Reader {
public:
    /// Throws if the device is smaller than a request.
    explicit Reader(const Device& device);

    /// Each thread makes one request at least.
    Sample read(const Load& load, double seconds);

    /// Goes on from where `other` has got to.
    void follow(const Reader& other) { position_ = other.position_.load(); }

private:
    UniqueFd file_;
    u64 size_;
    std::atomic<u64> position_ = 0;
};

}  // namespace gpucrypt::cli
