// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A group finds its cells on the board, and does them one after another.
#pragma once

#include "gpu_worker/resident/cell.h"
#include "gpu_worker/resident/clerk.h"

namespace gpucrypt::resident {

/// In shared memory.
struct GroupState {
    CellState cell;
    u32 next;   ///< The number of its next post.
    Post post;  ///< Its last.
    Step found;
};

template <class Crew, class Ciphers>
class Group {
public:
    using Team = typename Crew::Team;

    /// The group is number `own` of the launch's, and `in_block` of its block's.
    GPUCRYPT_TEAM Group(const Launch& launch, const Workshop<Ciphers>& shop, u32 own, u32 in_block,
                        GroupState& state, Tray& tray, Crew& crew)
        : launch_(launch), work_(shop, in_block, state.cell), state_(state), tray_(tray) {
        crew.each([&](u32 warp, Block& /*kept*/) {
            if (warp == 0 && Team::rank() == 0) {
                state.next = launch.before.posts + own;
            }
        });
    }

    /// Call it no more once it has finished.
    GPUCRYPT_TEAM Step step(Crew& crew) const {
        crew.each([&](u32 warp, Block& /*kept*/) {
            if (warp == 0 && Team::rank() == 0) {
                state_.found = find();
            }
        });
        const Step found = state_.found;
        const Post post = state_.post;
        Slip slip{Slip::group_done, 0, 0, 0};
        if (found == Step::worked) {
            const u32 status = work_.run(crew, launch_.cell(post.ring, post.cell));
            slip = {Slip::cell_done, static_cast<u8>(status), static_cast<u16>(post.ring),
                    post.cell};
        }
        crew.last([&] {
            Team::sync();
            if (found != Step::idle && Team::rank() == 0) {
                tray_.leave(slip);
            }
        });
        return found;
    }

private:
    /// On a GPU the other warps wait at their barrier meanwhile, so this is never idle.
    [[nodiscard]] GPUCRYPT_TEAM Step find() const {
        Board& board = *launch_.board;
        for (;;) {
            const u32 next = state_.next;
            const u64 closed = InDevice<u64>(board.closed).load(order::memory_order_relaxed);
            const auto post = bit_cast<Post>(
                InDevice<u64>(board.posts[next % Board::places]).load(order::memory_order_acquire));
            // It is positive if this group was held up for so long that its post is gone.
            const auto newer = static_cast<int>((post.stamp - (next + 1)) << 6);
            if (newer >= 0) {
                InDevice<u32>(board.taken).fetch_add(1, order::memory_order_relaxed);
                state_.next = next + launch_.groups;
                state_.post = post;
            }
            if (newer == 0) {
                return Step::worked;
            }
            if (closed >> 32 == launch_.number &&
                static_cast<int>(state_.next - static_cast<u32>(closed)) >= 0) {
                return Step::finished;
            }
            if (!Crew::spins) {
                return Step::idle;
            }
        }
    }

    const Launch& launch_;
    CellWork<Crew, Ciphers> work_;
    GroupState& state_;
    Tray& tray_;
};

/// A block's shared memory, but for the tables. All of it is erased at the end of a launch.
template <class Ciphers>
struct BlockSecrets {
    GroupState groups[groups_per_block];
    Tray trays[groups_per_block];
    u32 tails[GPUCRYPT_MAX_RINGS];  ///< The leader's.
    KeyCache cache;
    ExpandedKey<Ciphers> keys[KeyCache::most_entries];  ///< Last, as a GPU may lack room for some.

    GPUCRYPT_TEAM Workshop<Ciphers> workshop(const Launch& launch, const Ciphers& ciphers,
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
