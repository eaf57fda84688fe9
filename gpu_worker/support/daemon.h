// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a daemon needs: stopping on request, telling systemd, and spacing retries.
#pragma once

#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt {

/// Turns SIGTERM, SIGINT and SIGHUP into input. Make it before any thread starts.
class StopSignal {
public:
    StopSignal();

    [[nodiscard]] int descriptor() const { return signals_.get(); }

    /// Once true, always true.
    [[nodiscard]] bool arrives_within(Duration limit) const {
        return wait_for_input(descriptor(), limit);
    }

private:
    UniqueFd signals_;
};

/// Sends lines such as READY=1 to systemd, if it asked for them. It never blocks.
void notify_supervisor(std::string_view state);

/// Delays that double while attempts keep ending soon after they start.
class BackOff {
public:
    Duration next_delay();

private:
    Duration delay_{};
    Clock::time_point attempt_started_ = Clock::now();
};

}  // namespace gpucrypt
