// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "benchmarks/noise.h"
#include "tests/support/each_engine.h"

namespace gpucrypt::test {

/// One ring that the test writes by hand, and a server that it steps itself.
class RingByHand : public EachEngine {
protected:
    static constexpr gpucrypt_geometry geometry{1, 64, 2, 0};

    void SetUp() override {
        EachEngine::SetUp();
        if (IsSkipped()) {
            return;
        }
        server = std::make_unique<Server>(*engine, arena, LaunchLimits{.gives_way = false});
        server->start(geometry);
        gpucrypt_ring_init(&ring, arena.bytes().data(), &geometry, 0, slots.data());
        bench::fill_with_noise(data(), 1);
        bench::fill_with_noise(slot().key, 2);
        slot().generation = 7;
    }

    std::span<u8> data() { return arena.bytes().subspan(layout.data); }
    Bytes data_at(u64 offset, u32 length) {
        return {&arena.bytes()[offset], &arena.bytes()[offset] + length};
    }
    gpucrypt_key_slot& slot() {
        return *reinterpret_cast<gpucrypt_key_slot*>(&arena.bytes()[layout.keys]);
    }

    [[nodiscard]] gpucrypt_descriptor good(u8 op = GPUCRYPT_OP_XTS_ENCRYPT) const {
        return {op, 32, 0, {7}, 4096, 0, layout.data, layout.data + 8192, {}, 0, 0, {}};
    }

    void run_until_asleep() {
        for (int launches = 0; server->step() != forever; ++launches) {
            ASSERT_LT(launches, 1000);
        }
    }

    u8 status_of(const gpucrypt_descriptor& descriptor) {
        const u32 position = ring.front->tail++;
        ring.descriptors[position % ring.depth] = descriptor;
        run_until_asleep();
        const u64 word = ring.completions[position % ring.depth];
        EXPECT_EQ(word >> GPUCRYPT_CQE_LAP_SHIFT, GPUCRYPT_LAP(position, ring.depth));
        return word >> GPUCRYPT_CQE_STATUS_SHIFT;
    }

    const gpucrypt_layout layout = gpucrypt_layout_of(&geometry);
    Arena arena{geometry, -1};
    std::unique_ptr<Server> server;
    std::array<gpucrypt_slot, geometry.ring_depth> slots{};
    gpucrypt_ring ring{};
};

}  // namespace gpucrypt::test
