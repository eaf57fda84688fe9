// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A lone request is split over warps. Here the roles are stepped by hand, with no GPU.
#include <gtest/gtest.h>

#include "benchmarks/noise.h"
#include "benchmarks/openssl.h"
#include "crypto_provider/core/ring.h"
#include "gpu_worker/resident/on_host.h"
#include "tests/support/lockstep_team.h"

namespace gpucrypt::resident {
namespace {

using Team = test::LockstepTeam;
using Ciphers = CompactPolicy::Ciphers;

class LoneRequest_lockstep : public testing::Test {
protected:
    static constexpr gpucrypt_geometry geometry{1, 8, 1, 0};

    /// Returns how many warps took a part. The last warp goes first.
    u32 run(Op op, u32 length, u32 warps) {
        std::ranges::fill(arena.bytes(), 0);
        std::array<gpucrypt_slot, geometry.ring_depth> slots{};
        gpucrypt_ring_init(&ring, arena.bytes().data(), &geometry, 0, slots.data());
        auto& key = *reinterpret_cast<gpucrypt_key_slot*>(&arena.bytes()[launch.layout.keys]);
        bench::fill_with_noise(key.key, length);
        key.generation = 1;
        Message message{op, Bytes(key.key, key.key + 32), {9, 8, 7}, Bytes(length)};
        bench::fill_with_noise(message.data, warps);
        gpucrypt_descriptor descriptor{static_cast<u8>(op), 32, 0, 1, 0, 0, 0, 0,
                                       {9, 8, 7},           0,  0, {}};
        const int tag = gpucrypt_ring_reserve(&ring, length);
        std::ranges::copy(message.data, gpucrypt_ring_data(&ring, tag));
        gpucrypt_ring_stage(&ring, tag, &descriptor);
        gpucrypt_ring_flush(&ring);

        const u32 busy = step_roles(warps);
        EXPECT_EQ(gpucrypt_ring_take(&ring), tag);
        const u8* result = gpucrypt_ring_data(&ring, tag);
        EXPECT_TRUE(Bytes(result, result + length) == openssl.result_of(message));
        return busy;
    }

    u32 step_roles(u32 warps) {
        const auto block = std::make_unique<HostBlock<Team, Ciphers>>();
        const auto ciphers = std::make_unique<Ciphers>();
        ciphers->fill(0, 1);
        std::vector<HeldKey<Ciphers>> keys(warps);
        u32 busy = 0;
        u32 completed_early = 0;
        Team::run([&] {
            const RingView view{launch, 0};
            Completer<Team> completer(view, block->queues);
            Dispatcher<Team>(view, block->queues, block->stage, warps).step();
            for (u32 warp = warps; warp-- != 0;) {
                completed_early += completer.step() == Step::worked ? 1 : 0;
                Crypter<Team, Ciphers> crypter(block->queues, *ciphers, keys[warp], warp);
                busy += crypter.step() == Step::worked && Team::rank() == 0 ? 1 : 0;
                Team::sync();
            }
            completer.step();
        });
        EXPECT_EQ(completed_early, 0);
        return busy;
    }

    Arena arena{geometry, -1};
    Launch launch{arena.bytes().data(),
                  geometry,
                  gpucrypt_layout_of(&geometry),
                  nullptr,
                  nullptr,
                  nullptr,
                  0,
                  0,
                  0,
                  0};
    gpucrypt_ring ring{};
    bench::OpenSsl openssl;
};

TEST_F(LoneRequest_lockstep, TakesAWarpForEachRowAndEightAtMost) {
    for (const u32 warps : {3, 8, 13}) {
        for (const u32 length : {16, 512, 528, 1536, 4096, 4112, 20000}) {
            for (const Op op : {Op::xts_encrypt, Op::xts_decrypt, Op::ecb_decrypt, Op::ctr}) {
                SCOPED_TRACE(testing::Message() << warps << " warps, " << length << " bytes");
                EXPECT_EQ(run(op, length, warps), std::min({divide_up(length, 512), warps, 8U}));
            }
        }
    }
}

TEST_F(LoneRequest_lockstep, StealsCiphertextAcrossItsParts) {
    for (const u32 length : {17, 513, 527, 529, 1025, 4095, 4097}) {
        for (const Op op : {Op::xts_encrypt, Op::xts_decrypt, Op::ctr}) {
            SCOPED_TRACE(length);
            EXPECT_EQ(run(op, length, 13), std::min(divide_up(length, 512), 8U));
        }
    }
}

TEST_F(LoneRequest_lockstep, IsNotSplitForCbcDecryption) {
    EXPECT_EQ(run(Op::cbc_decrypt, 4096, 13), 1);
}

}  // namespace
}  // namespace gpucrypt::resident
