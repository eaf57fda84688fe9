// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The state of the resident kernel. Each ring has a thread block that leads it, and the other
// blocks help whichever ring has work. A block's warps have roles:
//
//   dispatcher -+-> tiles ---> crypters ---> completer -+-> completions
//               +-> backlog -> chainers ----------------+
//   supervisor: decides, with those of the other blocks, when the launch ends
//
// A tile is a few KiB of work whose blocks are independent, and a crypter is a warp that does
// one tile at a time. A chainer is a warp that does CBC encryptions, one in each lane.
// A role is a class whose step() never waits, so the host can run the same code in one thread.
#pragma once

#include "crypto_provider/uapi/gpucrypt.h"
#include "ctr_xts_kernels/job.h"
#include "ctr_xts_kernels/sides.h"

namespace gpucrypt::resident {

enum class Step { idle, worked, finished };

/// What a request needs besides its job.
struct Receipt {
    u32 cookie;
    u32 key_generation;
    u16 tag;
    u16 status;
};

struct Request {
    Job job;
    Receipt receipt;
};

/// A launch has so many, if the GPU has the multiprocessors.
inline constexpr u32 blocks_per_ring = 4;

/// How much a block has done. It outlives a launch, in memory that only the worker can reach.
struct Progress {
    u32 ring;  ///< That it serves. This changes only while it has completed all that it fetched.
    u32 fetched;
    u32 completed;
    u32 backlog_head;
    u32 backlog_tail;
    u32 crowded;  ///< It ended the launch for another program.
};

/// Shared by all blocks. Only the ring's leader reads its tail, across the bus.
struct alignas(GPUCRYPT_LINE) RingState {
    u64 claims;  ///< High half: the tail as that block last saw it. Low half: descriptors claimed.
    u32 completed;

    bool operator==(const RingState&) const = default;
};

/// Shared by the blocks of a launch.
struct GridState {
    u64 last_busy_ns;
    u32 stopped_launch;
};

struct Launch {
    u8* arena;
    gpucrypt_geometry geometry;
    gpucrypt_layout layout;
    Progress* progress;  ///< One for each block.
    Request* backlogs;   ///< ring_depth for each block: CBC encryptions that wait for a lane.
    RingState* rings;
    GridState* grid;
    u64 idle_ns;
    u64 life_ns;
    u32 number;
    u32 erase_confirmed;
    u32 blocks;
    bool gives_way;  ///< It ends when another program keeps asking for the GPU.
};

/// One block's view of one ring. Block N leads ring N.
struct RingView {
    const Launch& launch;
    u32 block;
    u32 index = block;

    [[nodiscard]] GPUCRYPT_INLINE bool leads() const { return block < launch.geometry.ring_count; }
    [[nodiscard]] GPUCRYPT_INLINE RingState& state() const { return launch.rings[index]; }
    [[nodiscard]] GPUCRYPT_INLINE u32 depth() const { return launch.geometry.ring_depth; }
    [[nodiscard]] GPUCRYPT_INLINE u8* start() const {
        return launch.arena + launch.layout.rings + index * launch.layout.ring_stride;
    }
    /// The words of a gpucrypt_ring_front.
    [[nodiscard]] GPUCRYPT_INLINE u64* front() const { return reinterpret_cast<u64*>(start()); }
    [[nodiscard]] GPUCRYPT_INLINE u64& tail() const { return *front(); }
    [[nodiscard]] GPUCRYPT_INLINE const u8* descriptor(u32 position) const {
        return start() + launch.layout.descriptors + wrap(position) * sizeof(gpucrypt_descriptor);
    }
    [[nodiscard]] GPUCRYPT_INLINE u64& completion(u32 position) const {
        return reinterpret_cast<u64*>(start() + launch.layout.completions)[wrap(position)];
    }
    [[nodiscard]] GPUCRYPT_INLINE Sums& sums(u32 position) const {
        return reinterpret_cast<Sums*>(start() + launch.layout.sums)[wrap(position)];
    }
    [[nodiscard]] GPUCRYPT_INLINE Request& backlog(u32 position) const {
        return launch.backlogs[block * depth() + wrap(position)];
    }
    [[nodiscard]] GPUCRYPT_INLINE u32 wrap(u32 position) const { return position & (depth() - 1); }
    /// GPUCRYPT_LAP, without a division.
    [[nodiscard]] GPUCRYPT_TEAM u8 lap(u32 position) const {
        return (position >> count_lanes(depth() - 1)) + 1;
    }
};

inline constexpr u32 max_parts = 8;
inline constexpr u32 max_crypters = 16;
/// Set in a count of parts left when one of them found its key gone.
inline constexpr u32 stale_key_flag = 1U << 31;
/// Replaces that count once the request's completion has been posted.
inline constexpr u32 reported = 1U << 30;

/// A Tile, and the place of its job in the window. Shared memory is scarce.
struct QueuedTile {
    static constexpr u32 places = 128;
    u16 bits;

    static GPUCRYPT_INLINE QueuedTile of(u32 place, u32 part, u32 parts) {
        return {static_cast<u16>(place | part << 7 | (parts - 1) << 10)};
    }
    [[nodiscard]] GPUCRYPT_INLINE u32 place() const { return bits % places; }
    [[nodiscard]] GPUCRYPT_INLINE Tile shape() const {
        return {bits >> 7 & 7U, (bits >> 10 & 7U) + 1};
    }
    /// Never zero.
    [[nodiscard]] GPUCRYPT_INLINE u32 as_word() const { return bits | 1U << 16; }
};

/// Counters run freely, and index their arrays modulo the size.
struct Counters {
    Progress progress;
    u32 admitted;  ///< Requests put in the window.
    u32 retired;   ///< Requests that have left it, in the same order. Completions have any order.
    u32 tiles_queued;
    u32 tiles_claimed;
    /// A request that has the block to itself skips the queue: crypter N finds part N here.
    /// Neighbouring warps have different schedulers, so that spreads the parts evenly.
    u32 lone_tiles[max_crypters];
    u32 backlog_lock;
    u32 stopping;  ///< From the supervisor.
    u32 closed;    ///< From the dispatcher: nothing more will be admitted.
    u32 drained;   ///< From the completer: the window is empty for good.
};

/// A block's queues, in shared memory.
template <class Policy>
struct Queues {
    static constexpr u32 window_size = Policy::window;
    static_assert(window_size <= QueuedTile::places);

    Counters counters;

    // The window: requests other than CBC encryptions, from admission to completion.
    Job jobs[window_size];
    Receipt receipts[window_size];
    u32 parts_left[window_size];
    Sums sums[window_size];

    /// Holds every part of every request in the window, so it cannot overflow.
    QueuedTile tiles[window_size * max_parts];

    GPUCRYPT_INLINE QueuedTile& tile(u32 count) { return tiles[count % (window_size * max_parts)]; }
};

}  // namespace gpucrypt::resident
