// SPDX-License-Identifier: GPL-2.0-only OR MIT
// How an engine treats descriptors, keys and idleness.
#include <functional>

#include "tests/support/ring_by_hand.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

using Engines = RingByHand;
GPUCRYPT_ON_EACH_ENGINE(Engines);

TEST_P(Engines, WriteOnlyTheDestination) {
    for (u8 op = GPUCRYPT_OP_XTS_ENCRYPT; op < GPUCRYPT_OP_COUNT; ++op) {
        const Operation operation = Operation::of(op);
        gpucrypt_descriptor descriptor = good(op);
        descriptor.length = valid_length(operation.op, 4091) ? 4091 : 4080;
        descriptor.dst += 16;
        Bytes expected = data_at(layout.data, data().size());
        std::ranges::copy(reference_result({operation.op,
                                            Bytes(slot().key, slot().key + 32),
                                            {},
                                            data_at(descriptor.src, descriptor.length),
                                            operation.cipher}),
                          &expected[descriptor.dst - layout.data]);
        EXPECT_EQ(status_of(descriptor), GPUCRYPT_STATUS_OK);
        EXPECT_TRUE(std::ranges::equal(data(), expected)) << gpucrypt_op_name(op);
    }
}

/// Far more sectors than a warp has lanes, which no producer of ours sends.
TEST_P(Engines, TakeALongRunWithAnIvForEachSector) {
    for (const u8 op : {GPUCRYPT_OP_SERPENT_DECRYPT, GPUCRYPT_OP_CBC_DECRYPT}) {
        const Operation operation = Operation::of(op);
        gpucrypt_descriptor descriptor = good(op);
        descriptor.length = 301 * 512;
        descriptor.sector_shift = 9;
        descriptor.dst = descriptor.src;
        Bytes expected;
        for (u64 i = 0; i < 301; ++i) {
            Message sector{operation.op,
                           Bytes(slot().key, slot().key + 32),
                           {},
                           data_at(descriptor.src + i * 512, 512),
                           operation.cipher};
            std::ranges::copy(data_at(descriptor.src + descriptor.length + i * 16, 16),
                              sector.iv.begin());
            std::ranges::copy(reference_result(sector), std::back_inserter(expected));
        }
        EXPECT_EQ(status_of(descriptor), GPUCRYPT_STATUS_OK);
        EXPECT_TRUE(data_at(descriptor.dst, descriptor.length) == expected) << operation.name();
    }
}

TEST_P(Engines, RefuseBadDescriptorsAndTouchNothing) {
    using D = gpucrypt_descriptor;
    const std::function<void(D&)> faults[] = {
        [](D& d) { d.op = GPUCRYPT_OP_COUNT; },
        [](D& d) { d.op = 255; },
        [](D& d) { d.op = GPUCRYPT_OP_SERVICE, d.key_bytes = 0; },
        [](D& d) { d.op = GPUCRYPT_OP_SERPENT_ENCRYPT, d.key_bytes = 33; },
        [](D& d) { d.op = GPUCRYPT_OP_SERPENT_ENCRYPT, d.key_bytes = 66; },
        [](D& d) { d.op = GPUCRYPT_OP_TWOFISH_DECRYPT, d.key_bytes = 40; },
        [](D& d) { d.op = GPUCRYPT_OP_CAMELLIA_ENCRYPT, d.key_bytes = 0; },
        [](D& d) { d.op = GPUCRYPT_OP_SM4_DECRYPT, d.key_bytes = 64; },
        [](D& d) { d.key_bytes = 16; },
        [](D& d) { d.key_bytes = 255; },
        [](D& d) { d.key_slot = geometry.key_slots; },
        [](D& d) { d.length = 0; },
        [](D& d) { d.length = 15; },
        [](D& d) { d.length = ~0U; },
        [](D& d) { d.op = GPUCRYPT_OP_CBC_ENCRYPT, d.length = 17; },
        [](D& d) { d.src -= 16; },
        [](D& d) { d.src += 8; },
        [](D& d) { d.dst = d.src + 16; },
        [](D& d) { d.dst = ~u64{15}; },
        [this](D& d) { d.dst = layout.size - d.length + 16; },
        [this](D& d) { d.src = layout.keys; },
        [](D& d) { d.sector_shift = 8; },
        [](D& d) { d.sector_shift = 13, d.length = 8192; },
        [](D& d) { d.sector_shift = 256 + 9; },
        [](D& d) { d.sector_shift = 10, d.length = 1536; },
        [](D& d) { d.sector_shift = 9, d.op = GPUCRYPT_OP_CBC_ENCRYPT; },
        [](D& d) { d.sector_shift = 9, d.op = GPUCRYPT_OP_CTR; },
        [this](D& d) { d.sector_shift = 9, d.src = layout.size - d.length - 7UL * 16; },
        [](D& d) { d.reserved[2] = 1; },
    };
    const Bytes before = data_at(layout.data, data().size());
    for (const auto& fault : faults) {
        gpucrypt_descriptor descriptor = good();
        fault(descriptor);
        EXPECT_EQ(status_of(descriptor), GPUCRYPT_STATUS_BAD_DESCRIPTOR) << &fault - faults;
    }
    EXPECT_TRUE(std::ranges::equal(data(), before));
    EXPECT_EQ(status_of(good()), GPUCRYPT_STATUS_OK);
}

TEST_P(Engines, RefuseAKeyThatHasBeenReplaced) {
    for (const u8 op :
         {GPUCRYPT_OP_XTS_ENCRYPT, GPUCRYPT_OP_CBC_ENCRYPT, GPUCRYPT_OP_TWOFISH_DECRYPT}) {
        slot().generation = 7;
        EXPECT_EQ(status_of(good(op)), GPUCRYPT_STATUS_OK);
        slot().generation = 8;
        EXPECT_EQ(status_of(good(op)), GPUCRYPT_STATUS_STALE_KEY);
    }
}

TEST_P(Engines, TakeAPreviewOnlyIfEveryWordIsNew) {
    // The ring holds a bad descriptor and the preview a good one, so the status tells which ran.
    const gpucrypt_descriptor previewed = good();
    const auto preview = [&] {
        ring.tail = ring.front->tail + 1;
        gpucrypt_ring_preview(&ring, &previewed);
    };
    for (auto& word : ring.front->preview) {
        preview();
        EXPECT_EQ(status_of({}), GPUCRYPT_STATUS_OK);
        preview();
        word -= u64{1} << 32;
        EXPECT_EQ(status_of({}), GPUCRYPT_STATUS_BAD_DESCRIPTOR);
    }
}

TEST_P(Engines, RefuseABadPreview) {
    gpucrypt_descriptor descriptor = good();
    descriptor.dst = layout.keys;
    ring.tail = 1;
    gpucrypt_ring_preview(&ring, &descriptor);
    EXPECT_EQ(status_of(good()), GPUCRYPT_STATUS_BAD_DESCRIPTOR);
}

TEST_P(Engines, GiveRightResultsToLoneRequests) {
    Loopback loopback(*engine, geometry, {});
    for (const Message& message : random_messages(7, on_gpu() ? 5000 : 200, 20000)) {
        expect_right_results(loopback, {message});
    }
}

TEST_P(Engines, SkipATailThatRunsAhead) {
    ring.front->tail = 1'000'000;
    run_until_asleep();
    EXPECT_EQ(ring.completions[0], 0);
}

TEST_P(Engines, SurviveRingsFullOfNoise) {
    for (u64 seed = 0; seed < 20; ++seed) {
        bench::fill_with_noise(arena.bytes().first(layout.data), seed);
        ring.front->tail = (seed + 1) * ring.depth;
        run_until_asleep();
    }
    EXPECT_EQ(
        status_of({GPUCRYPT_OP_COPY, 0, 0, {0}, 16, 0, layout.data, layout.data, {}, 0, 0, {}}),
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
    for (Duration gap = 0us; gap < 500us; gap += on_gpu() ? 50ns : 1us) {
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
    ASSERT_EQ(status_of(good()), GPUCRYPT_STATUS_OK);
    const Bytes result = data_at(good().dst, good().length);
    for (u32 reset = 1; reset <= 3; ++reset) {
        control.reset_requested = reset;
        std::ranges::fill(arena.bytes().subspan(good().dst, good().length), 0);
        EXPECT_EQ(status_of(good()), GPUCRYPT_STATUS_OK);
        EXPECT_EQ(data_at(good().dst, good().length), result);
        EXPECT_EQ(control.reset_confirmed, reset);
        EXPECT_EQ(control.reset_finished, reset);
    }
}

TEST_P(Engines, RestAfterALaunchWhenTheirShareIsCapped) {
    server.reset();
    server = std::make_unique<Server>(*engine, arena, LaunchLimits{1h, 1});
    server->start(geometry);
    bool rested = false;
    for (u32 position = 0; position < ring.depth && !rested; ++position) {
        ring.descriptors[position] = good();
        ++ring.front->tail;
        const Duration wait = server->step();
        rested = wait > Duration::zero() && wait != forever;
    }
    EXPECT_TRUE(rested);
}

TEST(EmulatedEngine, ServesEveryRingInALaunchThatTheFirstWouldFill) {
    constexpr gpucrypt_geometry geometry{2, 64, 2, 0};
    const gpucrypt_layout layout = gpucrypt_layout_of(&geometry);
    const Arena arena{geometry, -1};
    reinterpret_cast<gpucrypt_key_slot*>(&arena.bytes()[layout.keys])->generation = 7;
    std::array<gpucrypt_slot, geometry.ring_depth> slots{};
    for (u32 index = 0; index < geometry.ring_count; ++index) {
        gpucrypt_ring ring;
        gpucrypt_ring_init(&ring, arena.bytes().data(), &geometry, index, slots.data());
        const gpucrypt_descriptor request{
            GPUCRYPT_OP_XTS_ENCRYPT, 32, 0, {7}, 65536, 0, layout.data, layout.data, {}, 0, 0, {}};
        std::fill_n(ring.descriptors, ring.depth, request);
        ring.front->tail = ring.depth;
    }

    resident::Launch launch{};
    launch.geometry = geometry;
    launch.layout = layout;
    launch.number = 1;
    launch.idle_ns = launch.life_ns = Duration(50us).count();
    const auto engine = make_emulated_engine();
    const auto binding = engine->bind(arena);
    binding->run(launch);
    EXPECT_GT(binding->rings()[0].completed, 0);
    EXPECT_EQ(binding->rings()[1].completed, binding->rings()[0].completed);
}

}  // namespace
}  // namespace gpucrypt::test
