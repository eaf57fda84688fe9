// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An engine that runs the resident kernel's source on the host.
#pragma once

#include "gpu_worker/engine/engine.h"
#include "gpu_worker/resident/on_host.h"

namespace gpucrypt {

/// Runs a launch's warps one after another, each as a `Team`.
template <class Team>
struct InTurn {
    template <class Ciphers>
    static void run(const resident::Launch& launch, const Ciphers& ciphers,
                    resident::BlockSecrets<Ciphers>& secrets) {
        Team::run([&] { resident::run_on_host<Team>(launch, ciphers, secrets); });
    }
};

/// `Schedule` is InTurn, except in the test that gives each warp a thread.
template <class Schedule, class Ciphers>
class HostLauncher : public Launcher {
public:
    explicit HostLauncher(u32 groups) : groups_(groups) { ciphers_.fill(0, 1); }

    resident::Progress run(resident::Launch launch) override {
        launch.before.entries = report_.progress.entries;
        launch.report = &report_;
        launch.queue = &queue_;
        launch.number = ++launches_;
        launch.groups = groups_;
        launch.gives_way = false;  // A CPU's time has gaps of its own.
        Schedule::run(launch, ciphers_, secrets_);
        explicit_bzero(&secrets_, sizeof secrets_);
        return report_.progress;
    }

private:
    resident::Queue queue_{};
    resident::Report report_{};
    u32 launches_ = 0;
    u32 groups_;
    Ciphers ciphers_{};
    resident::BlockSecrets<Ciphers> secrets_{};
};

template <class Schedule, class Ciphers>
class HostEngine : public Engine {
public:
    /// `groups` is resident::groups_per_block at most.
    explicit HostEngine(int gpu, u32 groups = 1)
        : info_{"emulated", "a CPU", emulated_uuid(gpu)}, groups_(groups) {}

    [[nodiscard]] const EngineInfo& info() const override { return info_; }

    std::unique_ptr<Launcher> launcher_for(const Arena& /*arena*/) override {
        return std::make_unique<HostLauncher<Schedule, Ciphers>>(groups_);
    }

private:
    EngineInfo info_;
    u32 groups_;
};

}  // namespace gpucrypt
