// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The resident kernel, which stays on the GPU while there is work. It is made for latency:
//
//   module -> tails -> leader -> board -> groups -> results and receipts -> module
//
// One warp, the leader, polls the rings' tails across the bus and posts them on a board in device
// memory. A group is a warp for each row of a cell. Each cell belongs to one group by its number,
// so nothing is claimed or queued. A step() never waits, so the host can run the same code.
#pragma once

#include "crypto_provider/uapi/gpucrypt.h"
#include "ctr_xts_kernels/op.h"

namespace gpucrypt::resident {

static_assert(row_bytes == GPUCRYPT_ROW && cell_rows == GPUCRYPT_ROWS);

enum class Step { idle, worked, finished };

/// As many as a multiprocessor has registers for.
inline constexpr u32 groups_per_block = 3;

/// All zeros at the start of a launch.
struct alignas(GPUCRYPT_LINE) Board {
    u32 counts[GPUCRYPT_MAX_RINGS];  ///< Of the cells that each ring has been sent since then.
    u32 closed;                      ///< The counts are final.
};

/// How far a launch has got. It has finished every cell before these tails.
struct Progress {
    u32 tails[GPUCRYPT_MAX_RINGS];
    u32 crowded;  ///< It ended for another program.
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
    Progress* after;  ///< In memory that only the worker can reach.
    Board* boards;    ///< Two, which take turns. A launch clears the next one's.
    u64 idle_ns;
    u64 life_ns;
    u32 number;
    u32 erase_confirmed;
    u32 groups;
    bool gives_way;  ///< It ends when another program keeps asking for the GPU.

    [[nodiscard]] GPUCRYPT_INLINE Board& board() const { return boards[number % 2]; }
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
