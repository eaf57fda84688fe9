/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// When to release a GPU that brings no gain, and when to try it again. An open GPU stays powered
// and cannot be given to a virtual machine, so a worker holds one only while that pays.
#pragma once

#include <algorithm>
#include <optional>

#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/service.h"

namespace gpucrypt {

/// Follows one attachment, and looks at its gain once a period.
class GainWatch {
public:
    /// With a period of zero it never gives up.
    explicit GainWatch(Duration period) : period_(period) {}

    [[nodiscard]] Duration time_left() const {
        return !started_ || period_ == Duration::zero() ? forever : time_until(due_);
    }

    /// Whether a whole period has just passed with no gain. The first call starts the first period,
    /// so make it once the worker serves: the probe may take longer than a period.
    bool gives_up(ModuleDevice& device);

    [[nodiscard]] bool saw_gain() const { return last_.auto_served != 0; }

private:
    Duration period_;
    Clock::time_point due_;
    gpucrypt_usage last_{};
    bool started_ = false;
};

/// How many times in a row the GPU has been held and then released with no gain.
class FruitlessTries {
public:
    explicit FruitlessTries(u32 count = 0) : count_(count) {}

    [[nodiscard]] u32 count() const { return count_; }

    void add(const GainWatch& watch) { count_ = watch.saw_gain() ? 0 : count_ + 1; }

    /// How long traffic is no reason to try again: from the second, 2 to 32 periods.
    [[nodiscard]] Duration pause(Duration period) const {
        return count_ < 2 ? Duration::zero() : period * (1 << std::min(count_ - 1, 5U));
    }

private:
    u32 count_;
};

/// Returns true at a reason to try the GPU again, and false when told to stop. The reasons are
/// offload=always, a self-test, and once `pause` is over, heavy traffic under offload=auto.
bool stand_by(Duration pause, const StopSignal& stop);

/// CUDA keeps the GPU's device files open until the process image goes. So this runs the program
/// again in the same process, where `restarted_on_standby` gives it `tries`.
[[noreturn]] void restart_on_standby(FruitlessTries tries);

std::optional<FruitlessTries> restarted_on_standby();

}  // namespace gpucrypt
