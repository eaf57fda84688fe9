// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Launches the resident kernel while an arena has work, and goes to sleep when it has none.
#pragma once

#include <functional>

#include "gpu_worker/engine/engine.h"
#include "gpu_worker/engine/neighbours.h"

namespace gpucrypt {

struct LaunchLimits {
    /// How long a launch waits for more work before it leaves the GPU.
    Duration idle = std::chrono::microseconds(500);
    /// The most of the GPU's time to take, in percent.
    u32 max_share = 100;
    /// Whether to ask the module to use the CPU while another program keeps asking for the GPU.
    bool gives_way = true;
    /// Replaces `idle` while no other program needs the GPU, since starting a launch is slow.
    Duration linger{};
};

class Server {
public:
    using Now = std::function<Clock::time_point()>;

    Server(Engine& engine, const Arena& arena, const LaunchLimits& limits, Now now = Clock::now);

    /// Begins at ring position zero. The geometry is at most the arena's.
    void start(const gpucrypt_geometry& geometry);

    /// Runs one launch if one is due. Returns how long the caller may wait for a wake-up before
    /// the next call. The engine is stopped, and holds no key, whenever this is not running.
    Duration step();

    /// Has the engine destroy its GPU context. Only prepare() and this may be called next.
    void forget();

    /// Makes a new context if there is none, and carries on where the rings were.
    void prepare();

private:
    void reset(u32 request);
    [[nodiscard]] bool has_work() const;
    [[nodiscard]] bool keeps_warm();
    [[nodiscard]] bool stays();
    [[nodiscard]] Duration time_left(Clock::time_point moment) const;
    void launch();
    void confirm_erasures();

    Engine& engine_;
    const Arena& arena_;
    std::unique_ptr<Launcher> launcher_;
    LaunchLimits limits_;
    Now now_;
    resident::Launch launch_{};
    u32 sleeps_ = 0;
    u32 last_reset_ = 0;
    Clock::time_point rest_until_;
    Clock::time_point warm_until_;
    Clock::time_point linger_until_;
    Neighbours neighbours_;
};

}  // namespace gpucrypt
