// SPDX-License-Identifier: GPL-2.0-only OR MIT
// How the resident kernel shares work among warps. Its roles are stepped by hand, with no GPU.
#include <gtest/gtest.h>

#include "benchmarks/noise.h"
#include "crypto_provider/shared/ring.h"
#include "gpu_worker/resident/on_host.h"
#include "tests/support/lockstep_team.h"
#include "tests/support/references.h"

namespace gpucrypt::resident {
namespace {

using test::reference_result;
using Team = test::LockstepTeam;
using Policy = CompactPolicy;
using Ciphers = Policy::Ciphers;

class Roles_lockstep : public testing::Test {
protected:
    static constexpr gpucrypt_geometry geometry{1, 8, 1, 0};

    struct Sent {
        int tag;
        Bytes expected;
    };

    /// Returns how many warps took a part. The last warp goes first.
    u32 run(Operation operation, u32 length, u32 warps) {
        reset();
        const Sent sent = send(operation, length);
        const u32 busy = step_roles(warps);
        expect_result(sent);
        return busy;
    }

    void reset() {
        std::ranges::fill(arena.bytes(), 0);
        slots = {};
        state = {};
        block = std::make_unique<HostBlock<Team, Policy>>();
        ciphers->fill(0, 1);
        gpucrypt_ring_init(&ring, arena.bytes().data(), &geometry, 0, slots.data());
    }

    Sent send(Operation operation, u32 length) {
        auto& key = *reinterpret_cast<gpucrypt_key_slot*>(&arena.bytes()[launch.layout.keys]);
        bench::fill_with_noise(key.key, 1);
        key.generation = 1;
        Message message{
            operation.op, Bytes(key.key, key.key + 32), {9, 8, 7}, Bytes(length), operation.cipher};
        bench::fill_with_noise(message.data, length);
        gpucrypt_descriptor descriptor{operation.number(), 32, 0, {1}, length, 0, 0, 0,
                                       {9, 8, 7},          0,  0, {}};
        const int tag = gpucrypt_ring_reserve(&ring, length);
        std::ranges::copy(message.data, gpucrypt_ring_data(&ring, tag));
        gpucrypt_ring_stage(&ring, tag, &descriptor);
        gpucrypt_ring_flush(&ring);
        return {tag, reference_result(message)};
    }

    void expect_result(const Sent& sent) {
        EXPECT_EQ(gpucrypt_ring_take(&ring), sent.tag);
        EXPECT_TRUE(std::equal(sent.expected.begin(), sent.expected.end(),
                               gpucrypt_ring_data(&ring, sent.tag)));
    }

    u32 step_roles(u32 warps) {
        u32 busy = 0;
        u32 completed_early = 0;
        Team::run([&] {
            const RingView view{launch, 0};
            Completer<Team, Policy> completer(view, block->queues);
            Dispatcher<Team, Policy>(view, block->queues, block->stage, warps).step();
            for (u32 warp = warps; warp-- != 0;) {
                completed_early += completer.step() == Step::worked ? 1 : 0;
                Crypter<Team, Policy> crypter(block->queues, *ciphers, block->cache, warp);
                busy += crypter.step() == Step::worked && Team::rank() == 0 ? 1 : 0;
                Team::sync();
            }
            completer.step();
        });
        EXPECT_EQ(completed_early, 0);
        return busy;
    }

    Arena arena{geometry, -1};
    RingState state{};
    Launch launch{arena.bytes().data(),
                  geometry,
                  gpucrypt_layout_of(&geometry),
                  nullptr,
                  nullptr,
                  &state,
                  nullptr,
                  0,
                  0,
                  0,
                  0,
                  1,
                  false};
    std::array<gpucrypt_slot, geometry.ring_depth> slots{};
    gpucrypt_ring ring{};
    std::unique_ptr<HostBlock<Team, Policy>> block;
    std::unique_ptr<Ciphers> ciphers = std::make_unique<Ciphers>();
};

TEST_F(Roles_lockstep, ALoneRequestTakesAWarpForEachRowAndEightAtMost) {
    for (const u32 warps : {3, 8, 13}) {
        for (const u32 length : {16, 512, 528, 1536, 4096, 4112, 20000}) {
            for (const Op op : {Op::xts_encrypt, Op::xts_decrypt, Op::ecb_decrypt, Op::ctr}) {
                SCOPED_TRACE(testing::Message() << warps << " warps, " << length << " bytes");
                EXPECT_EQ(run(op, length, warps), std::min({divide_up(length, 512), warps, 8U}));
            }
        }
    }
}

TEST_F(Roles_lockstep, ALoneRequestStealsCiphertextAcrossItsParts) {
    for (const u32 length : {17, 513, 527, 529, 1025, 4095, 4097}) {
        for (const Op op : {Op::xts_encrypt, Op::xts_decrypt, Op::ctr}) {
            SCOPED_TRACE(length);
            EXPECT_EQ(run(op, length, 13), std::min(divide_up(length, 512), 8U));
        }
    }
}

TEST_F(Roles_lockstep, ALoneCbcDecryptionIsNotSplit) {
    EXPECT_EQ(run(Op::cbc_decrypt, 4096, 13), 1);
}

TEST_F(Roles_lockstep, ALoneRequestOfAnyCipherIsSplit) {
    for (const CipherId cipher : other_ciphers) {
        EXPECT_EQ(run({Op::xts_decrypt, cipher}, 4095, 13), 8) << name_of(cipher);
    }
}

TEST_F(Roles_lockstep, TheLayersOfACascadeAreExpandedOnceForAllWarps) {
    reset();
    for (u32 turn = 0; turn < 6; ++turn) {
        const CipherId cipher = turn % 2 == 0 ? CipherId::serpent : CipherId::twofish;
        const Sent sent = send({Op::xts_decrypt, cipher}, 1024);
        Counters& counters = block->queues.counters;
        counters.progress = std::exchange(counters, {}).progress;
        EXPECT_EQ(step_roles(2), 2);
        expect_result(sent);
    }
    EXPECT_EQ(block->cache.directory.last_filled, 2);
}

TEST_F(Roles_lockstep, ASlowRequestHoldsUpNoLaterOne) {
    reset();
    const Sent slow = send({Op::xts_encrypt, CipherId::serpent}, 512);
    const Sent fast = send(Op::xts_encrypt, 512);
    std::vector<u32> retired;
    Team::run([&] {
        const RingView view{launch, 0};
        Completer<Team, Policy> completer(view, block->queues);
        Crypter<Team, Policy> first(block->queues, *ciphers, block->cache, 0);
        Crypter<Team, Policy> second(block->queues, *ciphers, block->cache, 1);
        Dispatcher<Team, Policy>(view, block->queues, block->stage, 2).step();
        for (auto* crypter : {&second, &first}) {
            crypter->step();
            Team::sync();
            completer.step();
            completer.step();
            if (Team::rank() == 0) {
                retired.push_back(block->queues.counters.retired);
            }
        }
    });
    expect_result(fast);
    expect_result(slow);
    EXPECT_EQ(retired, (std::vector<u32>{0, 2}));
    EXPECT_EQ(block->queues.counters.progress.completed, 2);
}

}  // namespace
}  // namespace gpucrypt::resident
