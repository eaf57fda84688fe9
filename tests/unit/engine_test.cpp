// SPDX-License-Identifier: GPL-2.0-only OR MIT
// How an engine treats orders, keys and idleness.
#include <functional>

#include "gpu_worker/resident/key_cache.h"
#include "tests/support/ring_by_hand.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

using Engines = RingByHand;
GPUCRYPT_ON_EACH_ENGINE(Engines);

TEST_P(Engines, WriteOnlyTheRowsOfTheirCellEachWithItsOwnIv) {
    for (u8 op = GPUCRYPT_OP_XTS_ENCRYPT; op < GPUCRYPT_OP_COUNT; ++op) {
        const Operation operation = Operation::of(op);
        gpucrypt_order order = good(op);
        order.heading.length = (1 + op % cell_rows) * row_bytes;
        Bytes expected = copy_of_data();
        u8* row = &expected[*cells.shared_tail % cells.depth * std::size_t{GPUCRYPT_PAGE}];
        for (u32 i = 0; i < order.heading.length / row_bytes; ++i, row += row_bytes) {
            fill_with_noise(order.ivs[i], i);
            std::ranges::copy(
                reference_result({operation.op, Bytes(sender.slot->key, sender.slot->key + 32),
                                  std::to_array(order.ivs[i]), Bytes(row, row + row_bytes),
                                  operation.cipher}),
                row);
        }
        EXPECT_EQ(status_of(order), GPUCRYPT_STATUS_OK);
        EXPECT_TRUE(std::ranges::equal(data(), expected)) << gpucrypt_op_name(op);
    }
}

TEST_P(Engines, RefuseBadOrdersAndTouchNothing) {
    using H = gpucrypt_heading;
    const std::function<void(H&)> faults[] = {
        [](H& h) { h.op = GPUCRYPT_OP_COUNT; },
        [](H& h) { h.op = 255; },
        [](H& h) { h.op = GPUCRYPT_OP_SERVICE, h.key_bytes = 0; },
        [](H& h) { h.op = GPUCRYPT_OP_SERPENT_ENCRYPT, h.key_bytes = 33; },
        [](H& h) { h.op = GPUCRYPT_OP_SERPENT_ENCRYPT, h.key_bytes = 66; },
        [](H& h) { h.op = GPUCRYPT_OP_TWOFISH_DECRYPT, h.key_bytes = 40; },
        [](H& h) { h.op = GPUCRYPT_OP_CAMELLIA_ENCRYPT, h.key_bytes = 0; },
        [](H& h) { h.op = GPUCRYPT_OP_SM4_DECRYPT, h.key_bytes = 64; },
        [](H& h) { h.key_bytes = 16; },
        [](H& h) { h.key_bytes = 255; },
        [](H& h) { h.key_slot = geometry.key_slots; },
        [](H& h) { h.length = 0; },
        [](H& h) { h.length = row_bytes - block_bytes; },
        [](H& h) { h.length += row_bytes; },
        [](H& h) { h.length = -row_bytes; },
        [](H& h) { h.reserved = 1; },
    };
    const Bytes before = copy_of_data();
    for (const auto& fault : faults) {
        gpucrypt_order order = good();
        fault(order.heading);
        EXPECT_EQ(status_of(order), GPUCRYPT_STATUS_BAD_ORDER) << &fault - faults;
    }
    EXPECT_TRUE(std::ranges::equal(data(), before));
    EXPECT_EQ(status_of(good()), GPUCRYPT_STATUS_OK);
}

TEST_P(Engines, RefuseAKeyThatHasBeenReplaced) {
    for (const u8 op :
         {GPUCRYPT_OP_XTS_ENCRYPT, GPUCRYPT_OP_CBC_ENCRYPT, GPUCRYPT_OP_TWOFISH_DECRYPT}) {
        sender.slot->generation = 7;
        EXPECT_EQ(status_of(good(op)), GPUCRYPT_STATUS_OK);
        sender.slot->generation = 8;
        EXPECT_EQ(status_of(good(op)), GPUCRYPT_STATUS_STALE_KEY);
    }
}

TEST_P(Engines, RefuseAnEmptySlot) {
    gpucrypt_order order = good();
    order.heading.key_generation = sender.slot->generation = 0;
    EXPECT_EQ(status_of(order), GPUCRYPT_STATUS_STALE_KEY);
}

TEST_P(Engines, KeepUpWithATailThatJumps) {
    for (const u32 tail : {1'000'000U, 5U, ~0U - 2}) {
        *cells.shared_tail = tail;
        run_until_asleep();
        // The last of these wraps.
        for (int i = 0; i < 4; ++i) {
            EXPECT_EQ(status_of(good()), GPUCRYPT_STATUS_OK);
        }
    }
}

TEST_P(Engines, SurviveRingsFullOfNoise) {
    for (u64 seed = 0; seed < 20; ++seed) {
        fill_with_noise(arena.bytes().first(layout.data), seed);
        *cells.shared_tail = (seed + 1) * cells.depth;
        run_until_asleep();
    }
    EXPECT_EQ(status_of({{GPUCRYPT_OP_COPY, 0, 0, {0}, row_bytes, 0}, {}, {}, {}}),
              GPUCRYPT_STATUS_OK);
}

TEST_P(Engines, AskForOneWakeUpInEachSleep) {
    u32 woken = 0;
    for (int sleep = 0; sleep < 2; ++sleep) {
        EXPECT_EQ(status_of(good()), GPUCRYPT_STATUS_OK);
        EXPECT_TRUE(gpucrypt_worker_needs_waking(&arena.control(), &woken));
        EXPECT_FALSE(gpucrypt_worker_needs_waking(&arena.control(), &woken));
    }
}

TEST_P(Engines, LoseNoWakeUpAroundTheIdleTime) {
    Loopback loopback(*engine, geometry, {200us});
    const auto messages = random_messages(1, 1, 512);
    for (Duration gap = 0us; gap < 500us; gap += on_gpu()                   ? 50ns
                                                 : GetParam() == "lockstep" ? 10us
                                                                            : 1us) {
        for (const auto until = Clock::now() + gap; Clock::now() < until;) {
        }
        expect_right_results(loopback, messages);
    }
}

TEST_P(Engines, ConfirmAnErasureWithoutWaitingToGoIdle) {
    Loopback loopback(*engine, geometry, {1h});
    for (u64 seed = 0; seed < 20; ++seed) {
        expect_right_results(loopback, random_messages(seed, 1, 512));
        loopback.erase_key(0);
        EXPECT_EQ(gpucrypt_load(&loopback.arena().control().erase_confirmed), seed + 1);
    }
}

TEST_P(Engines, FinishTheirWorkBeforeAResetAndCarryOnAfterIt) {
    gpucrypt_control& control = arena.control();
    for (u32 reset = 1; reset <= 3; ++reset) {
        control.reset_requested = reset;
        EXPECT_EQ(status_of(good()), GPUCRYPT_STATUS_OK);
        EXPECT_EQ(control.reset_confirmed, reset);
        EXPECT_EQ(control.reset_finished, reset);
    }
}

TEST_P(Engines, RestAfterALaunchWhenTheirShareIsCapped) {
    server.reset();
    server = std::make_unique<Server>(*engine, arena, LaunchLimits{1h, 1});
    server->start(geometry);
    bool rested = false;
    for (u32 i = 0; i < 64 && !rested; ++i) {
        send(good());
        const Duration wait = server->step();
        rested = wait > Duration::zero() && wait != forever;
    }
    EXPECT_TRUE(rested);
}

TEST_P(Engines, FinishEveryCellOfEveryRingThatALaunchHasSeen) {
    constexpr gpucrypt_geometry most_rings{GPUCRYPT_MAX_RINGS, 4, 1, 0};
    const Arena many{most_rings, -1};
    resident::Launch launch{};
    launch.arena = many.bytes().data();
    launch.geometry = most_rings;
    launch.layout = gpucrypt_layout_of(&most_rings);
    for (u32 ring = 0; ring < most_rings.ring_count; ++ring) {
        launch.tail(ring) = ring % (most_rings.ring_depth + 1);
    }
    const resident::Progress progress = engine->launcher_for(many)->run(launch);
    for (u32 ring = 0; ring < most_rings.ring_count; ++ring) {
        EXPECT_EQ(progress.tails[ring], launch.tail(ring));
        for (u32 number = 0; number < most_rings.ring_depth; ++number) {
            EXPECT_EQ(static_cast<u32>(launch.cell(ring, number).receipt->word),
                      number < launch.tail(ring) ? number + 1 : 0);
        }
    }
}

TEST(KeyCache, KeepsTheLayersOfACascadeAndNeverTakesAPinnedEntry) {
    constexpr u32 entries = 4;
    resident::KeyCache cache{};
    const auto use = [&](u32 group, u32 generation) {
        const resident::KeyIdentity key{generation, 0, 0, 64};
        const bool found = cache.pin(group, entries, key);
        cache.publish(group, key);
        return found;
    };
    for (u32 turn = 0; turn < 12; ++turn) {
        EXPECT_EQ(use(turn / 4, 1 + turn % 3), turn >= 3);
    }
    for (u32 generation = 10; generation < 30; ++generation) {
        EXPECT_FALSE(use(0, generation));
        EXPECT_NE(cache.entry_of(0), cache.entry_of(1));
        EXPECT_NE(cache.entry_of(0), cache.entry_of(2));
    }
}

}  // namespace
}  // namespace gpucrypt::test
