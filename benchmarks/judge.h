// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The module's policy for the threads of one load, which stand for one volume.
#pragma once

#include <mutex>

#include "benchmarks/cpu_peer.h"
#include "crypto_provider/shared/policy.h"

namespace gpucrypt::bench {

/// Times the cipher and the copies for requests of this length, as the module does.
gpucrypt_costs time_costs(const OpenSsl& openssl, Operation operation, u32 length);

class Judge {
public:
    Judge(gpucrypt_costs costs, u32 length);

    /// Counts a request of the thread with this number, and chooses its path.
    bool offloads(Loopback& loopback, u32 thread);

    void add_wait(Duration wait) { waited_ns_ += wait.count(); }

    /// Read it only between runs.
    [[nodiscard]] const gpucrypt_policy& policy() const { return policy_; }

private:
    /// It outlasts a run, since a run on a slow path may move too little for a report.
    struct alignas(GPUCRYPT_LINE) Unreported {
        u32 bytes = 0;
    };

    void report(Loopback& loopback, u32 bytes);

    u32 length_;
    gpucrypt_costs costs_;
    bool can_gain_;
    std::atomic<bool> offloads_ = false;
    std::atomic<u32> report_bytes_ = 0;
    std::array<Unreported, most_useful_rings> unreported_;

    alignas(GPUCRYPT_LINE) std::atomic<u64> waited_ns_ = 0;
    std::mutex busy_;
    gpucrypt_policy policy_{};
};

}  // namespace gpucrypt::bench
