// SPDX-License-Identifier: GPL-2.0-only OR MIT
// offload/policy.h, in simulated time.
#include "crypto_provider/offload/policy.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::test {
namespace {

constexpr u64 us = 1000;
constexpr u64 ms = 1000 * us;

/// One stream of bios. The CPU's cipher takes 2 ns for a byte, and the copies a quarter of that.
struct Stream {
    /// Returns the share of its bytes that the GPU served.
    double run(u64 ns) {
        u64 used = 0;
        u64 all = 0;
        for (const u64 end = now + ns; now < end; all += bytes, now += gap_ns) {
            gpucrypt_report bio{0, 0, 2UL * bytes};
            if (gpucrypt_policy_tries(&policy, bytes, now)) {
                const u32 lead = gpucrypt_policy_lead(&policy, bytes);
                const u64 latency = now >= warm_at ? latency_ns : ms;
                const u32 on_cpu = std::clamp<u64>(latency / 2, lead, bytes);
                bio.used = bytes - on_cpu;
                bio.wasted = on_cpu - lead;
                if (gpucrypt_policy_report(&policy, bio, now)) {
                    ++warm_ups;
                    warm_at = std::min(warm_at, now + 500 * ms);
                }
            }
            used += bio.used;
            wasted += bio.wasted;
            now += 2UL * (bytes - bio.used) + bio.used / 2;
        }
        total += all;
        return static_cast<double>(used) / static_cast<double>(all);
    }

    u32 bytes = 64 * 1024;
    u64 latency_ns = 12 * us;
    u64 gap_ns = 70 * us;
    u64 warm_at = 0;
    u64 now = 1;
    u64 wasted = 0;
    u64 total = 0;
    u32 warm_ups = 0;
    gpucrypt_policy policy{};
};

TEST(Policy, TriesNoCipherThatIsAsCheapAsTheCopies) {
    EXPECT_FALSE(gpucrypt_can_gain(GPUCRYPT_OP_XTS_ENCRYPT, {70, 45}));
    EXPECT_FALSE(gpucrypt_can_gain(GPUCRYPT_OP_XTS_ENCRYPT, {200, 45}));
    EXPECT_TRUE(gpucrypt_can_gain(GPUCRYPT_OP_SERPENT_ENCRYPT, {1100, 45}));
}

TEST(Policy, TriesCbcEncryptionOnlyWithoutAesInstructions) {
    EXPECT_FALSE(gpucrypt_can_gain(GPUCRYPT_OP_CBC_ENCRYPT, {600, 45}));
    EXPECT_TRUE(gpucrypt_can_gain(GPUCRYPT_OP_CBC_ENCRYPT, {4000, 45}));
}

TEST(Policy, LeavesALonePageToTheCpu) {
    Stream stream{.bytes = 4096, .latency_ns = 0};
    EXPECT_EQ(stream.run(10 * ms), 0);
}

TEST(Policy, TakesAFastGpuFromTheFirstBio) { EXPECT_GT(Stream().run(1), 0.9); }

TEST(Policy, StartsFurtherIntoTheBioWhileResultsAreLateAndReturnsAtOnce) {
    Stream stream{.latency_ns = 50 * us};
    stream.run(50 * ms);
    EXPECT_NEAR(stream.policy.lead, 25000 - GPUCRYPT_PAGE, GPUCRYPT_LEAD_STEP);
    stream.latency_ns = 12 * us;
    stream.run(1 * ms);
    EXPECT_GT(stream.run(1 * ms), 0.9);
}

TEST(Policy, WastesFewCopiesOnAGpuThatIsAlwaysLateAndTakesItUpAgain) {
    Stream stream{.latency_ns = ms};
    EXPECT_EQ(stream.run(40'000 * ms), 0);
    EXPECT_LT(stream.wasted, stream.total / 50);
    EXPECT_EQ(stream.warm_ups, 2);
    stream.latency_ns = 12 * us;
    stream.run(GPUCRYPT_LONGEST_BACKOFF_NS + ms);
    EXPECT_GT(stream.run(ms), 0.9);
}

TEST(Policy, DoesNotBackOffWhileAWorkerWakes) {
    Stream stream{.warm_at = 5 * ms};
    stream.run(6 * ms);
    EXPECT_EQ(stream.policy.resume_ns, 0);
}

TEST(Policy, WarmsAGpuThatIsSlowForItsFirstHalfSecond) {
    Stream stream{.warm_at = ~u64{0}};
    stream.run(800 * ms);
    EXPECT_EQ(stream.warm_ups, 1);
    EXPECT_GT(stream.run(ms), 0.9);
}

TEST(Policy, WarmsNoGpuForLightTraffic) {
    Stream stream{.gap_ns = 20 * ms, .warm_at = ~u64{0}};
    stream.run(10'000 * ms);
    EXPECT_EQ(stream.warm_ups, 0);
}

TEST(Policy, StillSendsShortBiosAfterLongOnesWereLate) {
    Stream stream{.bytes = 1 << 20, .latency_ns = 200 * us};
    stream.run(500 * ms);
    stream.bytes = 32 * 1024;
    stream.latency_ns = 12 * us;
    stream.run(2 * ms);
    EXPECT_GT(stream.run(ms), 0.8);
}

}  // namespace
}  // namespace gpucrypt::test
