// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The expanded keys that a block's crypters share. Expanding a key takes longer than a tile,
// and the layers of a cascade take turns in one ring.
#pragma once

#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/resident/held_key.h"

namespace gpucrypt::resident {

/// In shared memory. Each crypter pins one entry at most, so one that needs an entry finds one.
template <class Policy>
struct KeyCache {
    using Ciphers = typename Policy::Ciphers;
    static constexpr u32 size = Policy::cached_keys;
    static constexpr u32 none = size;

    /// All zeros at the start of a launch.
    struct Directory {
        u32 lock;  ///< For changes to the rest, but for those of the warp that fills an entry.
        u32 last_filled;
        u32 pins[size];
        u32 filled[size];
        KeyIdentity identities[size];
    };

    TeamKey<Ciphers> keys[size];
    Directory directory;

    /// Moves a crypter's pin to the `entry` with the job's key. Returns false if that has left its
    /// slot. It waits only for a warp that is in this function, so never on the host.
    template <class Team>
    GPUCRYPT_TEAM bool use(u32& entry, const Ciphers& ciphers, const Job& job,
                           const Receipt& receipt) {
        const KeyIdentity wanted = KeyIdentity::of(job, receipt);
        if (entry != none && directory.identities[entry] == wanted) {
            return true;
        }
        Team::sync();
        const u32 found = Team::shuffle(Team::rank() == 0 ? move_pin(entry, wanted) : 0, 0);
        entry = found % size;
        if (found >= size) {
            if (Team::ballot(Team::rank() == 0 && wanted.is_current()) != 0) {
                keys[entry].template load<Team>(ciphers, job);
            } else if (Team::rank() == 0) {
                directory.identities[entry].form = 0;  // No key has that.
            }
            announce<Team>(directory.filled[entry], 1);
        }
        while (observe<Team>(directory.filled[entry]) == 0) {
        }
        return directory.identities[entry] == wanted;
    }

private:
    /// Returns the new entry, plus `size` if the caller is to fill it.
    GPUCRYPT_TEAM u32 move_pin(u32 from, const KeyIdentity& wanted) {
        while (BlockWord(directory.lock).mark_and_acquire(1) != 0) {
        }
        if (from != none) {
            --directory.pins[from];
        }
        u32 entry = 0;
        GPUCRYPT_NO_UNROLL
        while (entry < size && !(directory.identities[entry] == wanted)) {
            ++entry;
        }
        const bool missing = entry == size;
        if (missing) {
            GPUCRYPT_NO_UNROLL
            do {
                entry = ++directory.last_filled % size;
            } while (directory.pins[entry] != 0);
            directory.identities[entry] = wanted;
            directory.filled[entry] = 0;
        }
        ++directory.pins[entry];
        BlockWord(directory.lock).release(0);
        return entry + (missing ? size : 0);
    }
};

}  // namespace gpucrypt::resident
