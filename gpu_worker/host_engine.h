// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An engine that runs the resident kernel's source on the host.
#pragma once

#include "gpu_worker/engine.h"
#include "gpu_worker/resident/on_host.h"

namespace gpucrypt {

template <class Team, class Policy>
class HostBinding : public Binding {
public:
    HostBinding(const Arena& arena, u32 blocks_per_ring)
        : arena_(arena.bytes().data()),
          blocks_per_ring_(blocks_per_ring),
          rings_(arena.geometry().ring_count),
          progress_(rings_.size() * blocks_per_ring),
          backlogs_(progress_.size() * arena.geometry().ring_depth),
          blocks_(progress_.size()) {
        ciphers_.fill(0, 1);
    }

    std::span<resident::Progress> progress() override { return progress_; }
    std::span<resident::RingState> rings() override { return rings_; }

    void run(resident::Launch launch) override {
        launch.arena = arena_;
        launch.progress = progress_.data();
        launch.backlogs = backlogs_.data();
        launch.rings = rings_.data();
        launch.grid = &grid_;
        launch.blocks = launch.geometry.ring_count * blocks_per_ring_;
        launch.gives_way = false;  // A CPU's time has gaps of its own.
        Team::run([&] { resident::run_on_host<Team>(launch, ciphers_, std::span(blocks_)); });
    }

private:
    u8* arena_;
    u32 blocks_per_ring_;
    std::vector<resident::RingState> rings_;
    std::vector<resident::Progress> progress_;
    std::vector<resident::Request> backlogs_;
    std::vector<resident::HostBlock<Team, Policy>> blocks_;
    resident::GridState grid_{};
    typename Policy::Ciphers ciphers_{};
};

template <class Team, class Policy>
class HostEngine : public Engine {
public:
    explicit HostEngine(int gpu, u32 blocks_per_ring = 1)
        : info_{"emulated", "a CPU", emulated_uuid(gpu)}, blocks_per_ring_(blocks_per_ring) {}

    [[nodiscard]] const EngineInfo& info() const override { return info_; }

    std::unique_ptr<Binding> bind(const Arena& arena) override {
        return std::make_unique<HostBinding<Team, Policy>>(arena, blocks_per_ring_);
    }

private:
    EngineInfo info_;
    u32 blocks_per_ring_;
};

}  // namespace gpucrypt
