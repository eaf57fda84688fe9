// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The resident kernel, which stays on the GPU while there is work. It is made for latency:
//
//   module -> tails -> dispatcher -> queue -> groups -> results and sums -> module
//                                               `-> signaller -> receipts' words -> module
//
// One warp, the dispatcher, polls the rings' tails across the bus, and puts each new cell in a
// queue in device memory. A group is a warp for each row of a cell. The entries go to the groups in
// turn, so they never compete. A fence across the bus takes as long as a cell, so a block leaves
// all of those to one warp, its signaller. A step() never waits, so the host can run the same code.
#pragma once

#include "crypto_provider/uapi/gpucrypt.h"
#include "ctr_xts_kernels/op.h"

namespace gpucrypt::resident {

static_assert(row_bytes == GPUCRYPT_ROW && cell_rows == GPUCRYPT_ROWS);

enum class Step { idle, worked, finished };

/// As many groups as a multiprocessor has registers for.
inline constexpr u32 groups_per_block = 3;

/// Programs take turns on a GPU, and another's turn shows as a gap in our time. None is shorter.
inline constexpr u64 shortest_turn_ns = 100'000;

/// Entries are numbered through all of a launcher's launches. Each word stands by itself, so the
/// queue needs no fence, and is never cleared. It starts as zeros.
struct Queue {
    /// An entry is overwritten after this many later ones.
    static constexpr u32 places = 1 << 16;

    /// The high half has the last launch that has ended, and the low half its count of entries.
    alignas(GPUCRYPT_LINE) u64 closed;
    alignas(GPUCRYPT_LINE) u32 taken;  ///< How many entries the groups have taken.
    alignas(GPUCRYPT_LINE) u64 entries[places];
};

struct Entry {
    u32 ring : 6;
    u32 stamp : 26;  ///< One more than its number.
    u32 cell;
};
static_assert(GPUCRYPT_MAX_RINGS == 1 << 6);

/// How far a launch has got. It has finished every cell before these tails.
struct Progress {
    u32 tails[GPUCRYPT_MAX_RINGS];
    u32 entries;
    u64 displaced_ns;  ///< How long another program had the GPU meanwhile.
};

/// What a launch and its worker tell each other, in memory that only they can reach.
struct Report {
    Progress progress;                    ///< Written when the launch ends.
    alignas(GPUCRYPT_LINE) u32 ran_ns;    ///< How long a brief launch has run.
    alignas(GPUCRYPT_LINE) u32 stopping;  ///< The worker sets it to end the launch.
};

/// The parts of one cell.
struct Cell {
    const gpucrypt_order* order;
    gpucrypt_receipt* receipt;
    u8* data;
    u32 number;
};

struct Launch {
    u8* arena;
    gpucrypt_geometry geometry;
    gpucrypt_layout layout;
    Progress before;
    Report* report;
    Queue* queue;
    u64 idle_ns;
    u64 life_ns;
    u32 number;  ///< It differs from the last launch's, and the first is not zero.
    u32 erase_confirmed;
    u32 groups;
    bool gives_way;  ///< It ends once another program has had the GPU.
    bool brief;      ///< The next one is likely to follow at once.

    [[nodiscard]] GPUCRYPT_INLINE u8* ring(u32 index) const {
        return arena + layout.rings + index * layout.ring_stride;
    }
    [[nodiscard]] GPUCRYPT_INLINE u32& tail(u32 index) const {
        return *reinterpret_cast<u32*>(ring(index));
    }
    [[nodiscard]] GPUCRYPT_INLINE u8* pages(u32 index) const {
        return arena + layout.data + u64{index} * geometry.ring_depth * GPUCRYPT_PAGE;
    }
    [[nodiscard]] GPUCRYPT_INLINE Cell cell(u32 index, u32 cell_number) const {
        const u64 place = cell_number & (geometry.ring_depth - 1);
        return {reinterpret_cast<const gpucrypt_order*>(ring(index) + layout.orders) + place,
                reinterpret_cast<gpucrypt_receipt*>(ring(index) + layout.receipts) + place,
                pages(index) + place * GPUCRYPT_PAGE, cell_number};
    }
};

}  // namespace gpucrypt::resident
