// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Puts the rings' new cells in the queue. It ends the launch when all rings are idle, when the
// launch is old, when a key is to be erased, or when another program needs the GPU.
#pragma once

#include "gpu_worker/resident/atomics.h"

namespace gpucrypt::resident {

template <LaneTeam Team>
class Dispatcher {
public:
    /// It keeps in `tails`, which is in shared memory, how far it has queued each ring.
    GPUCRYPT_TEAM Dispatcher(const Launch& launch, u32* tails)
        : launch_(launch), tails_(tails), entries_(launch.before.entries), started_ns_(now_ns()) {
        for (u32 ring = Team::rank(); ring < GPUCRYPT_MAX_RINGS; ring += Team::size) {
            tails[ring] = launch.before.tails[ring];
        }
    }

    /// It looks at the rings first, so that no launch ends without progress.
    GPUCRYPT_TEAM Step step() {
        // All of these cross the bus together, so none may be used before the last.
        auto* control = reinterpret_cast<gpucrypt_control*>(launch_.arena);
        const u32 erase_requested =
            InSystem<u32>(control->erase_requested).load(order::memory_order_relaxed);
        const u32 stopping =
            InSystem<u32>(launch_.report->stopping).load(order::memory_order_relaxed);
        const u32 taken = InDevice<u32>(launch_.queue->taken).load(order::memory_order_relaxed);
        u32 tails[rings_per_lane];
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < rings_per_lane; ++i) {
            const u32 ring = i * Team::size + Team::rank();
            tails[i] = tails_[ring];
            if (ring < launch_.geometry.ring_count) {
                // The tail before orders, keys and data. Pairs with gpucrypt_cells_send.
                tails[i] = InSystem<u32>(launch_.tail(ring)).load(polling_order);
            }
        }
        // A short queue lets a launch end promptly, however much a guest sends.
        const bool full = Team::ballot(entries_ - taken > 2 * launch_.groups) != 0;
        const u32 before = entries_;
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < rings_per_lane; ++i) {
            if (!full) {
                queue_rings(i * Team::size, tails[i]);
            }
        }
        const bool moved = full || entries_ != before;
        const u64 now = now_ns();
        const u64 gap = now - looked_ns_;
        const bool displaced = gap > shortest_turn_ns;
        looked_ns_ = now;
        // Time that another program took was not idle.
        busy_ns_ = moved || displaced ? now : busy_ns_;
        if (launch_.brief && Team::rank() == 0) {
            InSystem<u32>(launch_.report->ran_ns)
                .store(static_cast<u32>(now - started_ns_), order::memory_order_relaxed);
        }
        const bool over = now - busy_ns_ > launch_.idle_ns || now - started_ns_ > launch_.life_ns;
        const bool gives_way = launch_.gives_way && displaced;
        if (Team::ballot(over || stopping != 0 || gives_way ||
                         erase_requested != launch_.erase_confirmed) == 0) {
            return moved ? Step::worked : Step::idle;
        }
        close(gives_way ? gap : 0);
        return Step::finished;
    }

private:
    /// The most to queue from one ring in one step. No honest sender has more in flight.
    static constexpr u32 most_cells = 64;

    static constexpr u32 rings_per_lane = GPUCRYPT_MAX_RINGS / Team::size;

    /// Each lane has the tail of one ring, from the `first` on.
    GPUCRYPT_TEAM void queue_rings(u32 first, u32 tail) {
        u32& queued = tails_[first + Team::rank()];
        const u32 next = tail - queued > launch_.geometry.ring_depth ? tail - 1 : queued;
        const u32 count = min(tail - next, most_cells);
        queued = next + count;
        for (u32 lanes = Team::ballot(count != 0); lanes != 0; lanes &= lanes - 1) {
            const u32 lane = countr_zero(lanes);
            entry(first + lane, Team::shuffle(next, lane), Team::shuffle(count, lane));
        }
    }

    GPUCRYPT_TEAM void entry(u32 ring, u32 first, u32 count) {
        GPUCRYPT_NO_UNROLL
        for (u32 i = Team::rank(); i < count; i += Team::size) {
            // Pairs with Group::find.
            InDevice<u64>(launch_.queue->entries[(entries_ + i) % Queue::places])
                .store(bit_cast<u64>(Entry{ring, entries_ + i + 1, first + i}), queuing_order);
        }
        entries_ += count;
    }

    GPUCRYPT_TEAM void close(u64 displaced_ns) const {
        Progress& progress = launch_.report->progress;
        for (u32 ring = Team::rank(); ring < GPUCRYPT_MAX_RINGS; ring += Team::size) {
            progress.tails[ring] = tails_[ring];
        }
        if (Team::rank() == 0) {
            progress.entries = entries_;
            progress.displaced_ns = displaced_ns;
            InDevice<u64>(launch_.queue->closed)
                .store(u64{launch_.number} << 32 | entries_, order::memory_order_relaxed);
        }
    }

    const Launch& launch_;
    u32* tails_;
    u32 entries_;
    u64 started_ns_;
    u64 looked_ns_ = started_ns_;
    u64 busy_ns_ = started_ns_;
};

}  // namespace gpucrypt::resident
