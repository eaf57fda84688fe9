// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A group finds its cells in the queue, and does them one after another.
#pragma once

#include "gpu_worker/resident/cell.h"
#include "gpu_worker/resident/signaller.h"

namespace gpucrypt::resident {

/// Where a group is in the queue. It lies in shared memory.
struct GroupState {
    CellState cell;
    u32 next;     ///< The number of its next entry.
    Entry entry;  ///< The one that it took last.
    Step found;
};

template <class Warps, class Ciphers>
class Group {
public:
    using Team = typename Warps::Team;

    /// The group is number `own` of the launch's, and `in_block` of its block's.
    GPUCRYPT_TEAM Group(const Launch& launch, const Resources<Ciphers>& resources, u32 own,
                        u32 in_block, GroupState& state, Mailbox& mailbox, Warps& warps)
        : launch_(launch),
          work_(resources, in_block, state.cell),
          state_(state),
          mailbox_(mailbox) {
        warps.each([&](u32 warp, Block& /*kept*/) {
            if (warp == 0 && Team::rank() == 0) {
                state.next = launch.before.entries + own;
            }
        });
    }

    /// It must not be called again after it has returned Step::finished.
    GPUCRYPT_TEAM Step step(Warps& warps) const {
        warps.each([&](u32 warp, Block& /*kept*/) {
            if (warp == 0 && Team::rank() == 0) {
                state_.found = find();
            }
        });
        const Step found = state_.found;
        const Entry entry = state_.entry;
        Notice notice{Notice::group_done, 0, 0, 0};
        if (found == Step::worked) {
            const u32 status = work_.run(warps, launch_.cell(entry.ring, entry.cell));
            notice = {Notice::cell_done, static_cast<u8>(status), static_cast<u16>(entry.ring),
                      entry.cell};
        }
        warps.last([&] {
            Team::sync();
            if (found != Step::idle && Team::rank() == 0) {
                mailbox_.leave(notice);
            }
        });
        return found;
    }

private:
    /// On a GPU the other warps wait at their barrier meanwhile, so this is never idle.
    [[nodiscard]] GPUCRYPT_TEAM Step find() const {
        Queue& queue = *launch_.queue;
        for (;;) {
            const u32 next = state_.next;
            const u64 closed = InDevice<u64>(queue.closed).load(order::memory_order_relaxed);
            const auto entry = bit_cast<Entry>(InDevice<u64>(queue.entries[next % Queue::places])
                                                   .load(order::memory_order_acquire));
            // It is positive if this group was held up for so long that its entry is gone.
            const auto newer = static_cast<int>((entry.stamp - (next + 1)) << 6);
            if (newer >= 0) {
                InDevice<u32>(queue.taken).fetch_add(1, order::memory_order_relaxed);
                state_.next = next + launch_.groups;
                state_.entry = entry;
            }
            if (newer == 0) {
                return Step::worked;
            }
            if (closed >> 32 == launch_.number &&
                static_cast<int>(state_.next - static_cast<u32>(closed)) >= 0) {
                return Step::finished;
            }
            if (!Warps::spins) {
                return Step::idle;
            }
        }
    }

    const Launch& launch_;
    CellWork<Warps, Ciphers> work_;
    GroupState& state_;
    Mailbox& mailbox_;
};

/// A block's shared memory, but for the tables. All of it is erased at the end of a launch.
template <class Ciphers>
struct BlockSecrets {
    GroupState groups[groups_per_block];
    Mailbox mailboxes[groups_per_block];
    u32 tails[GPUCRYPT_MAX_RINGS];  ///< The dispatcher's.
    KeyCache cache;
    ExpandedKey<Ciphers> keys[KeyCache::most_entries];  ///< Last, as a GPU may lack room for some.

    GPUCRYPT_TEAM Resources<Ciphers> resources(const Launch& launch, const Ciphers& ciphers,
                                               u32 key_count, u32 group) {
        const auto* slots =
            reinterpret_cast<const gpucrypt_key_slot*>(launch.arena + launch.layout.keys);
        return {ciphers,
                cache,
                keys,
                key_count,
                slots + (group + launch.number) % GPUCRYPT_KEY_COPIES,
                launch.geometry.key_slots};
    }
};

}  // namespace gpucrypt::resident
