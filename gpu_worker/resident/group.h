// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A group finds its cells on the board, and does them one after another.
#pragma once

#include "gpu_worker/resident/cell.h"

namespace gpucrypt::resident {

/// In shared memory.
struct GroupState {
    CellState cell;
    u32 next[GPUCRYPT_MAX_RINGS];  ///< The group's next cell in each ring, as the board counts.
    u32 ring;                      ///< Of its last cell.
    u32 count;                     ///< Likewise.
    Step found;
};

template <class Crew, class Ciphers>
class Group {
public:
    using Team = typename Crew::Team;

    /// The group is number `own` of the launch's, and `in_block` of its block's.
    GPUCRYPT_TEAM Group(const Launch& launch, const Workshop<Ciphers>& shop, u32 own, u32 in_block,
                        GroupState& state, Crew& crew)
        : launch_(launch), work_(shop, in_block, state.cell), state_(state) {
        // A ring's cells go to the groups in turn, and each ring starts at another one.
        crew.each([&](u32 warp, Block& /*kept*/) {
            for (u32 ring = Team::rank(); warp == 0 && ring < rings(); ring += Team::size) {
                state.next[ring] = (own + ring * launch.groups / rings()) % launch.groups;
            }
            if (warp == 0 && Team::rank() == 0) {
                state.ring = 0;
            }
        });
    }

    GPUCRYPT_TEAM Step step(Crew& crew) const {
        crew.each([&](u32 warp, Block& /*kept*/) {
            if (warp == 0) {
                const Step found = find();
                if (Team::rank() == 0) {
                    state_.found = found;
                }
            }
        });
        const Step found = state_.found;
        if (found == Step::worked) {
            const u32 ring = state_.ring;
            work_.run(crew, launch_.cell(ring, launch_.before.tails[ring] + state_.count));
        }
        return found;
    }

private:
    [[nodiscard]] GPUCRYPT_TEAM u32 rings() const { return launch_.geometry.ring_count; }

    /// On a GPU the other warps wait at their barrier meanwhile, so this is never idle.
    [[nodiscard]] GPUCRYPT_TEAM Step find() const {
        for (u32 looks = 1;; ++looks) {
            const bool closed =
                (!Crew::spins || looks % 8 == 0) &&
                Team::ballot(
                    InDevice<u32>(launch_.board().closed).load(order::memory_order_acquire) != 0) !=
                    0;
            if (look()) {
                return Step::worked;
            }
            if (closed || !Crew::spins) {
                return closed ? Step::finished : Step::idle;
            }
        }
    }

    /// Takes a cell from the first ring that has one, starting after the last that had.
    [[nodiscard]] GPUCRYPT_TEAM bool look() const {
        const u32 last = state_.ring;
        for (u32 first = 0; first < rings(); first += Team::size) {
            const u32 distance = first + Team::rank();
            const u32 ring = last + 1 + distance - (last + 1 + distance < rings() ? 0 : rings());
            u32 waiting = 0;
            if (distance < rings()) {
                waiting =
                    InDevice<u32>(launch_.board().counts[ring]).load(order::memory_order_acquire) -
                    state_.next[ring];
            }
            if (const u32 lanes = Team::ballot(static_cast<int>(waiting) > 0); lanes != 0) {
                if ((lanes & -lanes) == 1U << Team::rank()) {
                    take(ring, waiting);
                }
                return true;
            }
        }
        return false;
    }

    GPUCRYPT_TEAM void take(u32 ring, u32 waiting) const {
        u32 count = state_.next[ring];
        // No honest sender gets so far ahead. Skipping keeps the launch short.
        if (waiting > launch_.geometry.ring_depth) {
            count += (waiting - 1) / launch_.groups * launch_.groups;
        }
        state_.ring = ring;
        state_.count = count;
        state_.next[ring] = count + launch_.groups;
    }

    const Launch& launch_;
    CellWork<Crew, Ciphers> work_;
    GroupState& state_;
};

/// A block's shared memory, but for the tables. All of it is erased at the end of a launch.
template <class Ciphers>
struct BlockSecrets {
    GroupState groups[groups_per_block];
    KeyCache cache;
    ExpandedKey<Ciphers> keys[KeyCache::most_entries];  ///< Last, as a GPU may lack room for some.

    GPUCRYPT_TEAM Workshop<Ciphers> workshop(const Launch& launch, const Ciphers& ciphers,
                                             u32 key_count) {
        return {ciphers,
                cache,
                keys,
                key_count,
                reinterpret_cast<const gpucrypt_key_slot*>(launch.arena + launch.layout.keys),
                launch.geometry.key_slots};
    }
};

}  // namespace gpucrypt::resident
