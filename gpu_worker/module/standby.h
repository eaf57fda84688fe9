/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// When to release a GPU that brings no gain, and when to try it again. An open GPU stays powered
// and cannot be given to a virtual machine, so a worker keeps one open only while that pays.
#pragma once

#include <algorithm>
#include <optional>

#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/daemon.h"

namespace gpucrypt {

/// Follows one attachment, and looks at its gain once a period.
class GainWatch {
public:
    /// With a period of zero it never gives up.
    explicit GainWatch(Duration period) : period_(period) {}

    /// Until gives_up() should next be called. That is at once at first, which starts the first
    /// period. So wait until the worker serves: the probe may take longer than a period.
    [[nodiscard]] Duration time_left(Clock::time_point now) const {
        return period_ == Duration::zero() ? forever
                                           : std::max<Duration>(due_ - now, Duration::zero());
    }

    /// Whether the period that ends now has brought no gain.
    bool gives_up(const gpucrypt_usage& usage, Clock::time_point now);

    /// The same by the real clock, and false until a period ends.
    bool gives_up(ModuleDevice& device) {
        return time_left(Clock::now()) == Duration::zero() &&
               gives_up(device.usage(), Clock::now());
    }

    [[nodiscard]] bool saw_gain() const { return last_.auto_served != 0; }

private:
    Duration period_;
    Clock::time_point due_;
    gpucrypt_usage last_{};
    bool started_ = false;
};

/// How many times in a row the GPU has been opened and then released with no gain.
class FruitlessTries {
public:
    explicit FruitlessTries(u32 count = 0) : count_(count) {}

    [[nodiscard]] u32 count() const { return count_; }

    void add(const GainWatch& watch) { count_ = watch.saw_gain() ? 0 : count_ + 1; }

    /// How long traffic is no reason to try again: from the second, 2 to 32 periods.
    [[nodiscard]] Duration delay(Duration period) const {
        return count_ < 2 ? Duration::zero() : period * (1 << std::min(count_ - 1, 5U));
    }

private:
    u32 count_;
};

/// Follows the module's traffic while a worker is on standby.
class DemandWatch {
public:
    static constexpr std::chrono::seconds interval{1};

    /// Until `rested`, traffic is no reason to try the GPU again.
    DemandWatch(const gpucrypt_usage& usage, Clock::time_point rested)
        : last_(usage), rested_(rested) {}

    /// Call it once an interval. The reasons to try again are offload=always, a self-test, heavy
    /// traffic under offload=auto, and the end of a pause. None counts during a pause.
    bool wants_gpu(const gpucrypt_usage& usage, Clock::time_point now);

private:
    gpucrypt_usage last_;
    Clock::time_point rested_;
    u64 excess_ = 0;  ///< The bytes by which traffic is ahead of a trickle.
};

/// Returns true at a reason to try the GPU again, and false when told to stop. For `delay`,
/// traffic is no such reason.
bool stand_by(Duration delay, const StopSignal& stop);

/// CUDA keeps the GPU's device files open until the process image goes. So this runs the program
/// again in the same process, where `restarted_on_standby` gives it `tries`.
[[noreturn]] void restart_on_standby(FruitlessTries tries);

std::optional<FruitlessTries> restarted_on_standby();

}  // namespace gpucrypt
