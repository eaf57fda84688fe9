// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/standby.h"

#include <gtest/gtest.h>

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

TEST(Standby, WaitsLongerAfterEachTryWithNoGain) {
    FruitlessTries tries;
    for (const Duration expected : {0min, 10min, 20min, 40min, 80min, 160min, 160min}) {
        tries.add(GainWatch(5min));
        EXPECT_EQ(tries.delay(5min), expected);
    }
}

constexpr Clock::time_point start{1h};

TEST(Standby, IsNeverDueWithAPeriodOfZero) { EXPECT_EQ(GainWatch(0s).time_left(start), forever); }

TEST(Standby, BeginsOnlyAfterAWholePeriodWithNoGainSelfTestOrAlways) {
    GainWatch watch(5min);
    EXPECT_EQ(watch.time_left(start), 0s);
    EXPECT_FALSE(watch.gives_up({}, start));
    EXPECT_EQ(watch.time_left(start + 2min), 3min);
    EXPECT_FALSE(watch.gives_up({0, 0, GPUCRYPT_OFFLOAD_ALWAYS, 0, 0, 0}, start + 5min));
    EXPECT_FALSE(watch.gives_up({1, 0, GPUCRYPT_OFFLOAD_AUTO, 0, 0, 0}, start + 10min));
    EXPECT_FALSE(watch.gives_up({1, 0, GPUCRYPT_OFFLOAD_AUTO, 1, 0, 0}, start + 15min));
    EXPECT_TRUE(watch.gives_up({1, 1 << 30, GPUCRYPT_OFFLOAD_AUTO, 1, 0, 0}, start + 20min));
}

/// Returns after how many intervals the GPU is wanted, or 1000.
int intervals_until_wanted(u64 bytes_each, u32 offload, Duration delay = {}) {
    gpucrypt_usage usage{};
    usage.offload = offload;
    DemandWatch watch(usage, start + delay);
    int count = 0;
    do {
        usage.bytes += bytes_each;
    } while (++count < 1000 && !watch.wants_gpu(usage, start + count * DemandWatch::interval));
    return count;
}

TEST(Standby, LastsThroughAPauseAndEndsWithIt) {
    DemandWatch watch({0, 0, GPUCRYPT_OFFLOAD_AUTO, 0, 1, 0}, start + 1h);
    EXPECT_FALSE(watch.wants_gpu({0, 1 << 30, GPUCRYPT_OFFLOAD_ALWAYS, 1, 1, 0}, start));
    EXPECT_TRUE(watch.wants_gpu({0, 1 << 30, GPUCRYPT_OFFLOAD_AUTO, 1, 0, 0}, start));
}

TEST(Standby, EndsForHeavyTrafficOrAlwaysAndNotForATrickle) {
    EXPECT_EQ(intervals_until_wanted(0, GPUCRYPT_OFFLOAD_AUTO), 1000);
    EXPECT_EQ(intervals_until_wanted(1 << 20, GPUCRYPT_OFFLOAD_AUTO), 1000);
    EXPECT_EQ(intervals_until_wanted(9 << 20, GPUCRYPT_OFFLOAD_AUTO), 4);
    EXPECT_EQ(intervals_until_wanted(1 << 30, GPUCRYPT_OFFLOAD_AUTO, 10min), 600);
    EXPECT_EQ(intervals_until_wanted(1 << 30, GPUCRYPT_OFFLOAD_NEVER), 1000);
    EXPECT_EQ(intervals_until_wanted(0, GPUCRYPT_OFFLOAD_ALWAYS, 10min), 1);
}

}  // namespace
}  // namespace gpucrypt
