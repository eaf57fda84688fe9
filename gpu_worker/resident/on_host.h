// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Runs a launch on the host: the same roles as on a GPU, taking turns.
#pragma once

#include <sched.h>

#include <cstring>
#include <vector>

#include "gpu_worker/resident/group.h"
#include "gpu_worker/resident/leader.h"

namespace gpucrypt::resident {

/// One team plays each of a group's warps in turn.
template <LaneTeam Lanes>
class SerialCrew {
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
    SerialCrew<Team> crew;
    Leader<Team> leader(launch, secrets.tails);
    Clerk<Team> clerk(launch, secrets.trays, launch.groups);
    std::vector<Group<SerialCrew<Team>, Ciphers>> groups;
    for (u32 i = 0; i < launch.groups; ++i) {
        groups.emplace_back(launch, secrets.workshop(launch, ciphers, KeyCache::most_entries, i), i,
                            i, secrets.groups[i], secrets.trays[i], crew);
    }
    Step led = Step::idle;
    std::vector<Step> steps(launch.groups, Step::idle);
    for (Step signed_off = Step::idle; signed_off != Step::finished;) {
        led = led == Step::finished ? led : leader.step();
        for (u32 i = 0; i < launch.groups; ++i) {
            steps[i] = steps[i] == Step::finished ? steps[i] : groups[i].step(crew);
        }
        Team::sync();
        signed_off = clerk.step();
        if (signed_off == Step::idle && Team::rank() == 0) {
            sched_yield();
        }
    }
    explicit_bzero(&crew, sizeof crew);
}

}  // namespace gpucrypt::resident
