// SPDX-License-Identifier: GPL-2.0-only OR MIT
// offload=auto, on a simulated machine with a simulated clock.
#include "crypto_provider/shared/policy.h"

#include <gtest/gtest.h>

#include <deque>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::test {
namespace {

constexpr u32 length = 4096;

struct Machine {
    u64 cipher_ns;
    u64 copies_ns;
    u64 round_trip_ns;
    u32 depth;
};

struct Outcome {
    double offloaded_share;
    double over_cpu;
};

Outcome simulate(gpucrypt_flow& flow, const Machine& machine, u64 duration_ns) {
    static u64 now = 1;
    const u64 start = now;
    std::deque<u64> due;
    double offloaded = 0;
    double kept = 0;
    while (now - start < duration_ns || !due.empty()) {
        const bool waits = due.size() == machine.depth || now - start >= duration_ns;
        if (!due.empty() && (waits || due.front() <= now)) {
            now = std::max(now, due.front());
            due.pop_front();
            gpucrypt_flow_finished(&flow, length, now);
        } else if (gpucrypt_flow_decide(&flow, length) == GPUCRYPT_OFFLOAD) {
            gpucrypt_flow_sent(&flow, length, now);
            if (gpucrypt_cost_due(&flow.copies)) {
                gpucrypt_cost_sample(&flow.copies, length, machine.copies_ns);
            }
            now += machine.copies_ns;
            due.push_back(now + machine.round_trip_ns);
            ++offloaded;
        } else {
            if (gpucrypt_cost_due(&flow.cipher)) {
                gpucrypt_flow_timed_cipher(&flow, length, machine.cipher_ns);
            }
            now += machine.cipher_ns;
            ++kept;
        }
    }
    const double requests = offloaded + kept;
    return {offloaded / requests,
            requests * static_cast<double>(machine.cipher_ns) / static_cast<double>(now - start)};
}

Outcome simulate(const Machine& machine) {
    gpucrypt_flow flow{};
    return simulate(flow, machine, 1'000'000'000);
}

TEST(Policy, KeepsRequestsShorterThanASector) {
    gpucrypt_flow flow{};
    simulate(flow, {6000, 1000, 150'000, 1024}, 10'000'000);
    EXPECT_EQ(gpucrypt_flow_decide(&flow, length), GPUCRYPT_OFFLOAD);
    EXPECT_EQ(gpucrypt_flow_decide(&flow, 16), GPUCRYPT_KEEP_CHEAPER);
}

TEST(Policy, ReportsAGainOnlyWhereOffloadingIsFaster) {
    gpucrypt_flow deep{};
    simulate(deep, {6000, 1000, 150'000, 1024}, 100'000'000);
    EXPECT_TRUE(gpucrypt_flow_gains(&deep, length));
    gpucrypt_flow lone{};
    for (int step = 0; step < 1000; ++step) {
        simulate(lone, {6000, 1000, 150'000, 1}, 500'000);
        ASSERT_FALSE(gpucrypt_flow_gains(&lone, length));
    }
}

TEST(Policy, MeasuresTheCpuFirst) {
    gpucrypt_flow flow{};
    EXPECT_EQ(gpucrypt_flow_decide(&flow, length), GPUCRYPT_KEEP_UNMEASURED);
}

TEST(Policy, KeepsWorkThatCostsLessThanItsCopies) {
    EXPECT_LT(simulate({600, 1000, 8000, 1024}).offloaded_share, 0.01);
}

TEST(Policy, KeepsALoneRequestThatTheCpuFinishesSooner) {
    EXPECT_LT(simulate({6000, 1000, 150'000, 1}).offloaded_share, 0.01);
}

TEST(Policy, LeavesALoneRequestTimeToWakeItsCaller) {
    EXPECT_LT(simulate({12'000, 1000, 8000, 1}).offloaded_share, 0.05);
}

TEST(Policy, TriesACloseCall) {
    EXPECT_GT(simulate({1100, 1000, 8000, 1024}).offloaded_share, 0.9);
}

TEST(Policy, OffloadsADeepQueue) {
    EXPECT_GT(simulate({6000, 1000, 150'000, 1024}).offloaded_share, 0.99);
}

TEST(Policy, OffloadsALoneRequestFromACpuWithNoAes) {
    EXPECT_GT(simulate({30'000, 1000, 8000, 1}).offloaded_share, 0.99);
}

TEST(Policy, IsNeverMuchSlowerThanTheBetterPath) {
    for (const u64 cipher : {300, 900, 1100, 6000, 30'000, 400'000}) {
        for (const u64 round_trip : {8000, 150'000, 2'600'000}) {
            for (const u32 depth : {1, 4, 32, 1024}) {
                const double offloaded_ns = std::max(1000.0, (1000.0 + round_trip) / depth);
                const double best = std::max(1.0, static_cast<double>(cipher) / offloaded_ns);
                const double over_cpu = simulate({cipher, 1000, round_trip, depth}).over_cpu;
                SCOPED_TRACE(testing::Message() << cipher << " " << round_trip << " " << depth);
                EXPECT_GT(over_cpu, 0.95);
                EXPECT_GT(over_cpu / best, 0.90);
            }
        }
    }
}

TEST(Policy, LeavesAContendedGpuAndComesBack) {
    const Machine free{6000, 1000, 150'000, 256};
    const Machine contended{6000, 1000, 9'000'000, 256};
    gpucrypt_flow flow{};
    EXPECT_GT(simulate(flow, free, 100'000'000).offloaded_share, 0.99);
    EXPECT_GT(simulate(flow, contended, 5'000'000'000).over_cpu, 0.95);
    simulate(flow, free, GPUCRYPT_MAX_REST_NS * 11 / 10);
    EXPECT_GT(simulate(flow, free, 100'000'000).offloaded_share, 0.99);
}

TEST(Policy, NoticesThatTheCpuWasOnlyColdAtFirst) {
    gpucrypt_flow flow{};
    EXPECT_GT(simulate(flow, {3000, 1000, 8000, 1024}, 10'000'000).offloaded_share, 0.99);
    EXPECT_GT(simulate(flow, {600, 1000, 8000, 1024}, 1'000'000'000).over_cpu, 0.95);
}

TEST(Policy, IsNotMisledByOneSlowSample) {
    gpucrypt_cost cost{};
    for (const u64 ns : {900'000, 1000, 1000, 1000, 50'000'000, 1000, 1000, 1000}) {
        gpucrypt_cost_sample(&cost, length, ns);
    }
    EXPECT_NEAR(gpucrypt_cost_ns(&cost, length), 1000, 150);
}

TEST(Policy, HasAClassForEveryLength) {
    EXPECT_EQ(gpucrypt_size_class(1), 0);
    EXPECT_EQ(gpucrypt_size_class(512), 0);
    EXPECT_EQ(gpucrypt_size_class(513), 1);
    EXPECT_EQ(gpucrypt_size_class(256 * 1024), GPUCRYPT_SIZE_CLASSES - 1);
}

}  // namespace
}  // namespace gpucrypt::test
