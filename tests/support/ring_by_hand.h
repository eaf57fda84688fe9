// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "gpu_worker/support/noise.h"
#include "tests/support/each_engine.h"

namespace gpucrypt::test {

/// One ring that the test writes by hand, and a server that it steps itself.
class RingByHand : public EachEngine {
protected:
    static constexpr gpucrypt_geometry geometry{1, 8, 2, 0};

    void SetUp() override {
        EachEngine::SetUp();
        if (IsSkipped()) {
            return;
        }
        server = std::make_unique<Server>(*engine, arena, LaunchLimits{.gives_way = false});
        server->start(geometry);
        fill_with_noise(data(), 1);
        fill_with_noise(sender.slot->key, 2);
        sender.slot->generation = 7;
    }

    std::span<u8> data() { return arena.bytes().subspan(layout.data); }
    Bytes copy_of_data() { return {data().begin(), data().end()}; }

    static gpucrypt_order good(u8 op = GPUCRYPT_OP_XTS_ENCRYPT) {
        return {{op, 32, 0, {7}, GPUCRYPT_PAGE, 0}, {}, {}, {}};
    }

    void run_until_asleep() {
        for (int launches = 0; server->step() != forever; ++launches) {
            ASSERT_LT(launches, 1000);
        }
    }

    /// Returns the cell's number.
    u32 send(const gpucrypt_order& order) {
        sender.copy_slot();
        const u32 number = (*cells.shared_tail)++;
        cells.orders[number % cells.depth] = order;
        return number;
    }

    u32 status_of(const gpucrypt_order& order) {
        const u32 number = send(order);
        run_until_asleep();
        const u64 word = gpucrypt_cells_receipt(&cells, number)->word;
        EXPECT_EQ(static_cast<u32>(word), number + 1);
        return word >> 32;
    }

    const gpucrypt_layout layout = gpucrypt_layout_of(&geometry);
    Arena arena{geometry, -1};
    Sender sender{arena, 0};
    gpucrypt_cells& cells = sender.cells;
    std::unique_ptr<Server> server;
};

}  // namespace gpucrypt::test
