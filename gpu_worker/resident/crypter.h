// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Works through tiles.
#pragma once

#include "ctr_xts_kernels/cipher_list.h"
#include "gpu_worker/resident/key_cache.h"

namespace gpucrypt::resident {

template <LaneTeam Team, class Policy>
class Crypter {
public:
    using Ciphers = typename Policy::Ciphers;

    GPUCRYPT_TEAM Crypter(Queues<Policy>& queues, const Ciphers& ciphers, KeyCache<Policy>& keys,
                          u32 number)
        : queues_(queues),
          ciphers_(ciphers),
          cache_(keys),
          lone_tile_(queues.counters.lone_tiles[number]),
          ticket_(claim<Team>(queues.counters.tiles_claimed, 1)) {}

    GPUCRYPT_TEAM Step step() {
        Counters& counters = queues_.counters;
        const u32 lone = observe<Team>(lone_tile_);
        QueuedTile tile{static_cast<u16>(lone)};
        const bool queued = lone == 0;
        if (queued) {
            if (static_cast<int>(observe<Team>(counters.tiles_queued) - ticket_) <= 0) {
                return observe<Team>(counters.drained) != 0 ? Step::finished : Step::idle;
            }
            tile = queues_.tile(ticket_);
        } else if (Team::rank() == 0) {
            lone_tile_ = 0;  // The next comes only after this one is counted.
        }
        const Job& job = queues_.jobs[tile.place()];
        const bool keyed =
            job.op == Op::copy ||
            cache_.template use<Team>(entry_, ciphers_, job, queues_.receipts[tile.place()]);
        if (keyed) {
            const auto& key = cache_.keys[entry_ % cache_.size];  // A copy reads none.
            ciphers_.template crypt<Team>(key.schedules,
                                          {job, queues_.sums[tile.place()], tile.shape(), key.sum});
        }
        Team::sync();
        if (Team::rank() == 0) {
            BlockWord parts_left(queues_.parts_left[tile.place()]);
            if (!keyed) {
                parts_left.mark_and_acquire(stale_key_flag);
            }
            // Every lane's results and terms before the count. Pairs with the completer's acquire.
            parts_left.count_down_and_release();
        }
        if (queued) {
            ticket_ = claim<Team>(counters.tiles_claimed, 1);
        }
        return Step::worked;
    }

private:
    Queues<Policy>& queues_;
    const Ciphers& ciphers_;
    KeyCache<Policy>& cache_;
    u32 entry_ = KeyCache<Policy>::none;
    u32& lone_tile_;
    u32 ticket_;
};

}  // namespace gpucrypt::resident
