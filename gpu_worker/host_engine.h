// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An engine that runs the resident kernel's source on the host.
#pragma once

#include "gpu_worker/engine.h"
#include "gpu_worker/resident/on_host.h"

namespace gpucrypt {

template <class Team, class Policy>
class HostBinding : public Binding {
public:
    explicit HostBinding(const Arena& arena)
        : arena_(arena.bytes().data()),
          progress_(arena.geometry().ring_count),
          backlogs_(progress_.size() * arena.geometry().ring_depth),
          blocks_(progress_.size()) {
        ciphers_.fill(0, 1);
    }

    std::span<resident::Progress> progress() override { return progress_; }

    void run(resident::Launch launch) override {
        launch.arena = arena_;
        launch.progress = progress_.data();
        launch.backlogs = backlogs_.data();
        launch.grid = &grid_;
        Team::run([&] { resident::run_on_host<Team>(launch, ciphers_, std::span(blocks_)); });
    }

private:
    u8* arena_;
    std::vector<resident::Progress> progress_;
    std::vector<resident::Request> backlogs_;
    std::vector<resident::HostBlock<Team, Policy>> blocks_;
    resident::GridState grid_{};
    typename Policy::Ciphers ciphers_{};
};

template <class Team, class Policy>
class HostEngine : public Engine {
public:
    [[nodiscard]] const EngineInfo& info() const override { return info_; }

    std::unique_ptr<Binding> bind(const Arena& arena) override {
        return std::make_unique<HostBinding<Team, Policy>>(arena);
    }

private:
    EngineInfo info_{"emulated", "a CPU"};
};

}  // namespace gpucrypt
