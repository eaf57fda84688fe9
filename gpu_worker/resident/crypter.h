// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Works through tiles.
#pragma once

#include "ctr_xts_kernels/tile.h"
#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/resident/descriptor.h"

namespace gpucrypt::resident {

template <class Team, class Tables>
class Crypter {
public:
    GPUCRYPT_TEAM Crypter(Queues& queues, const Tables& tables, aes::Schedule& schedule)
        : queues_(queues),
          tables_(tables),
          schedule_(schedule),
          ticket_(claim<Team>(queues.counters.tiles_claimed, 1)) {}

    GPUCRYPT_TEAM Step step() {
        Counters& counters = queues_.counters;
        if (static_cast<int>(observe<Team>(counters.tiles_queued) - ticket_) <= 0) {
            return observe<Team>(counters.drained) != 0 ? Step::finished : Step::idle;
        }
        const QueuedTile tile = queues_.tiles[ticket_ % (window_size * max_parts)];
        const aes::Job* jobs = &queues_.jobs[tile.first_job];
        const bool keyed =
            jobs->op == aes::Op::copy || use_key(*jobs, queues_.receipts[tile.first_job]);
        if (keyed) {
            aes::crypt_tile<Team>(tables_, schedule_, jobs, {tile.jobs, tile.part, tile.parts});
        }
        Team::sync();
        if (Team::rank() < tile.jobs) {
            InBlock<u32> parts_left(queues_.parts_left[tile.first_job + Team::rank()]);
            if (!keyed) {
                parts_left.fetch_or(stale_key_flag, order::memory_order_relaxed);
            }
            // Every lane's results before the count. Pairs with the completer's acquire.
            parts_left.fetch_sub(1, order::memory_order_release);
        }
        ticket_ = claim<Team>(counters.tiles_claimed, 1);
        return Step::worked;
    }

private:
    GPUCRYPT_TEAM bool use_key(const aes::Job& job, const Receipt& receipt) {
        const KeyIdentity wanted = KeyIdentity::of(job, receipt);
        if (wanted == loaded_) {
            return true;
        }
        if (Team::ballot(Team::rank() == 0 && wanted.is_current()) == 0) {
            return false;
        }
        schedule_.load<Team>(tables_, job);
        loaded_ = wanted;
        return true;
    }

    Queues& queues_;
    const Tables& tables_;
    aes::Schedule& schedule_;
    u32 ticket_;
    KeyIdentity loaded_;
};

}  // namespace gpucrypt::resident
