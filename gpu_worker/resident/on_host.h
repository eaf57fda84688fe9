// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Runs a launch on the host: the same roles as on a GPU, taking turns.
#pragma once

#include <sched.h>

#include <cstring>
#include <span>
#include <vector>

#include "gpu_worker/resident/chainer.h"
#include "gpu_worker/resident/crypter.h"
#include "gpu_worker/resident/dispatcher.h"
#include "gpu_worker/resident/supervisor.h"

namespace gpucrypt::resident {

/// Stands in for a block's shared memory.
template <class Team, class Policy>
struct HostBlock {
    using Ciphers = typename Policy::Ciphers;

    Queues<Policy> queues;
    typename Dispatcher<Team, Policy>::Stage stage;
    KeyCache<Policy> cache;
    ChainSpace<Team, typename Ciphers::Chained> chains;
};

template <class Team, class Policy>
class HostRoles {
public:
    using Ciphers = typename Policy::Ciphers;

    HostRoles(RingView ring, const Ciphers& ciphers, HostBlock<Team, Policy>& block)
        : supervisor_{{ring, block.queues.counters}},
          dispatcher_{{ring, block.queues, block.stage, 1}},
          crypter_{{block.queues, ciphers, block.cache, 0}},
          completer_{{ring, block.queues}},
          chainer_{{ring, block.queues.counters, ciphers.first, block.chains}} {}

    void supervise() { supervisor_.turn(); }

    Step step() {
        const Step steps[] = {supervisor_.last, dispatcher_.turn(), crypter_.turn(),
                              completer_.turn(), chainer_.turn()};
        Step all = Step::finished;
        for (const Step step : steps) {
            all = step == Step::worked || all == Step::finished ? step : all;
        }
        return all;
    }

private:
    template <class Role>
    struct Player {
        Role role;
        Step last = Step::idle;

        Step turn() {
            constexpr u32 steps_per_turn = 32;
            for (u32 i = 0; i < steps_per_turn && last != Step::finished; ++i) {
                last = role.step();
                if (last == Step::idle) {
                    return i == 0 ? Step::idle : Step::worked;
                }
            }
            return last;
        }
    };

    Player<Supervisor<Team>> supervisor_;
    Player<Dispatcher<Team, Policy>> dispatcher_;
    Player<Crypter<Team, Policy>> crypter_;
    Player<Completer<Team, Policy>> completer_;
    Player<Chainer<Team, typename Ciphers::Chained>> chainer_;
};

/// Every lane of the team calls this. `blocks` has room for all of the launch's.
template <class Team, class Policy>
void run_on_host(const Launch& launch, const typename Policy::Ciphers& ciphers,
                 std::span<HostBlock<Team, Policy>> blocks) {
    const u32 count = launch.blocks;
    for (u32 i = Team::rank(); i < count; i += Team::size) {
        blocks[i].queues.counters = {};
        blocks[i].queues.counters.progress = launch.progress[i];
    }
    Team::sync();
    std::vector<HostRoles<Team, Policy>> roles;
    roles.reserve(count);
    for (u32 i = 0; i < count; ++i) {
        roles.emplace_back(RingView{launch, i}, ciphers, blocks[i]);
    }
    for (u32 finished = 0; finished < count;) {
        bool worked = false;
        finished = 0;
        // All look at the clock together, as on a GPU. Otherwise one ring's turn could use up
        // every launch, and the rings after it would starve.
        for (auto& block : roles) {
            block.supervise();
        }
        for (auto& block : roles) {
            const Step step = block.step();
            worked |= step == Step::worked;
            finished += step == Step::finished ? 1 : 0;
        }
        if (!worked && Team::rank() == 0) {
            sched_yield();
        }
    }
    Team::sync();
    for (u32 i = Team::rank(); i < count; i += Team::size) {
        launch.progress[i] = blocks[i].queues.counters.progress;
        explicit_bzero(&blocks[i], sizeof blocks[i]);
    }
}

}  // namespace gpucrypt::resident
