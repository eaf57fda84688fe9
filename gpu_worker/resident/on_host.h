// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Runs a launch on the host: the same roles as on a GPU, taking turns.
#pragma once

#include <sched.h>

#include <cstring>
#include <vector>

#include "gpu_worker/resident/dispatcher.h"
#include "gpu_worker/resident/group.h"

namespace gpucrypt::resident {

/// One team plays each of a group's warps in turn.
template <LaneTeam Lanes>
class SerialWarps {
public:
    using Team = Lanes;
    static constexpr bool spins = false;

    template <class Work>
    void each(const Work& work) {
        Team::sync();
        for (u32 warp = 0; warp < cell_rows; ++warp) {
            work(warp, kept_[warp]);
            Team::sync();
        }
    }

    template <class Work>
    void last(const Work& work) const {
        work();
    }

private:
    Block kept_[cell_rows]{};
};

/// Every lane of the team calls this. The launch has one block, and `secrets` are clear.
template <class Team, class Ciphers>
void run_on_host(const Launch& launch, const Ciphers& ciphers, BlockSecrets<Ciphers>& secrets) {
    SerialWarps<Team> warps;
    Dispatcher<Team> dispatcher(launch, secrets.tails);
    Signaller<Team> signaller(launch, secrets.mailboxes, launch.groups);
    std::vector<Group<SerialWarps<Team>, Ciphers>> groups;
    for (u32 i = 0; i < launch.groups; ++i) {
        groups.emplace_back(launch, secrets.resources(launch, ciphers, KeyCache::most_entries, i),
                            i, i, secrets.groups[i], secrets.mailboxes[i], warps);
    }
    Step dispatched = Step::idle;
    std::vector<Step> steps(launch.groups, Step::idle);
    for (Step signalled = Step::idle; signalled != Step::finished;) {
        dispatched = dispatched == Step::finished ? dispatched : dispatcher.step();
        for (u32 i = 0; i < launch.groups; ++i) {
            steps[i] = steps[i] == Step::finished ? steps[i] : groups[i].step(warps);
        }
        Team::sync();
        signalled = signaller.step();
        if (signalled == Step::idle && Team::rank() == 0) {
            sched_yield();
        }
    }
    explicit_bzero(&warps, sizeof warps);
}

}  // namespace gpucrypt::resident
