// SPDX-License-Identifier: GPL-2.0-only OR MIT
// offload=auto's trials, under a simulated caller with a simulated clock.
#include "crypto_provider/shared/trials.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::test {
namespace {

constexpr double millisecond = 1e6;

/// What the caller achieves on each path, in GB/s. The ring's account keeps to the CPU.
struct Caller {
    double on_cpu;
    double offloaded;
    double noise = 0;
    gpucrypt_cpu_costs costs{16000, 12000};
};

class Trials : public testing::Test {
protected:
    /// Returns the mean speed, and sets `offloaded_share` of the time.
    double run(const Caller& caller, double ms) {
        const double start = now;
        double bytes = 0;
        double offloaded_ns = 0;
        double factor = 1;
        trials.costs = caller.costs;
        for (double changed = now; now - start < ms * millisecond;) {
            if (now - changed > 2 * millisecond) {
                changed = now;
                factor = 1 + caller.noise * std::uniform_real_distribution(-1.0, 1.0)(random);
            }
            const bool offloading = trials.path == GPUCRYPT_PATH_WORKER;
            const u32 step = gpucrypt_trials_report_bytes(&trials);
            const double ns = step / (factor * (offloading ? caller.offloaded : caller.on_cpu));
            now += ns;
            bytes += step;
            offloaded_ns += offloading ? ns : 0;
            gpucrypt_trials_report(&trials, &last, step, static_cast<u64>(now),
                                   offloading && ns > 20 * millisecond);
        }
        offloaded_share = offloaded_ns / (now - start);
        return bytes / (now - start);
    }

    gpucrypt_trials trials{};
    gpucrypt_last_trial last{};
    double now = 1e9;
    double offloaded_share = 0;
    std::mt19937 random{1};
};

TEST_F(Trials, CostUnderOnePercentOfTheBetterPath) {
    for (const double on_cpu : {0.5, 5.0, 50.0}) {
        for (const double ratio : {0.01, 0.1, 0.6, 0.9, 1.2, 2.0, 8.0}) {
            trials = {};
            const Caller caller{on_cpu, on_cpu * ratio};
            run(caller, 300);
            EXPECT_GT(run(caller, 20000) / std::max(caller.on_cpu, caller.offloaded), 0.99)
                << on_cpu << " " << ratio;
        }
    }
}

TEST_F(Trials, StayOnTheCpuThroughNoise) { EXPECT_GT(run({10, 8.5, 0.2}, 60000) / 10, 0.985); }

TEST_F(Trials, StayOnACpuThatHasSlowSpells) {
    std::exponential_distribution spell;
    double offloaded_ms = 0;
    double total_ms = 0;
    for (int i = 0; i < 200; ++i) {
        for (const auto& [on_cpu, usual_ms] : {std::pair{13.0, 60.0}, {4.5, 30.0}}) {
            const double ms = 1 + usual_ms * spell(random);
            run({on_cpu, 6.4, 0.1}, ms);
            offloaded_ms += ms * offloaded_share;
            total_ms += ms;
        }
    }
    EXPECT_LT(offloaded_ms / total_ms, 0.04);
}

TEST_F(Trials, FollowAChangeOfLoad) {
    run({12, 22}, 1000);
    EXPECT_TRUE(gpucrypt_trials_gain(&trials) || trials.trying);
    run({12, 7}, 200);
    EXPECT_GT(run({12, 7}, 1000), 11.8);
    // The CPU's speed is the same, so only the next regular trial can find this.
    run({12, 22}, 2000);
    EXPECT_GT(run({12, 22}, 1000), 21.5);
}

TEST_F(Trials, LeaveLightTrafficToTheAccounts) {
    run({0.1, 10}, 5000);
    EXPECT_EQ(offloaded_share, 0);
    EXPECT_EQ(trials.path, GPUCRYPT_PATH_BY_ACCOUNT);
}

TEST_F(Trials, OffloadAtTheSameSpeedOnlyToFreeTheCpu) {
    run({2, 2}, 10000);
    EXPECT_LT(offloaded_share, 0.05);
    run({2, 2, 0, {130000, 12000}}, 10000);
    EXPECT_GT(offloaded_share, 0.85);
}

TEST_F(Trials, LeaveAContendedGpu) {
    run({5, 20}, 1000);
    for (const double contended : {0.3, 0.001}) {
        run({5, contended}, 1000);
        EXPECT_GT(run({5, contended}, 100000) / 5, 0.96) << contended;
        run({5, 20}, 30000);
        EXPECT_GT(run({5, 20}, 1000), 19);
    }
}

TEST_F(Trials, KeepALateWorkerThatIsStillFaster) {
    const Caller no_aes{0.01, 0.1, 0, {4'000'000, 200'000}};
    run(no_aes, 2000);
    for (int i = 0; i < 100; ++i) {
        now += 15 * millisecond;
        gpucrypt_trials_report(&trials, &last, 16384, static_cast<u64>(now), true);
        run(no_aes, 100);
    }
    EXPECT_GT(run(no_aes, 1000), 0.09);
}

TEST_F(Trials, OffloadOnlyTheLayersOfAStackThatGain) {
    struct Layer {
        double cpu_ns_per_byte;
        gpucrypt_trials trials{};
    };
    constexpr double offloaded_ns_per_byte = 0.29;
    std::array<Layer, 3> layers{{{0.05}, {0.45}, {0.34}}};
    const auto speed_over = [&](double ms) {
        constexpr u32 step = 65536;
        const double end = now + ms * millisecond;
        double bytes = 0;
        while (now < end) {
            bytes += step;
            for (Layer& layer : layers) {
                now += step * (layer.trials.path == GPUCRYPT_PATH_WORKER ? offloaded_ns_per_byte
                                                                         : layer.cpu_ns_per_byte);
                layer.trials.costs = {static_cast<u32>(14 * step * layer.cpu_ns_per_byte), 60000};
                gpucrypt_trials_report(&layer.trials, &last, step, static_cast<u64>(now), false);
            }
        }
        return bytes / (ms * millisecond);
    };
    speed_over(500);
    EXPECT_GT(speed_over(5000), 0.98 / (0.05 + 2 * offloaded_ns_per_byte));
}

TEST_F(Trials, RememberTheirVerdictOverAPause) {
    run({5, 20}, 500);
    now += 5000 * millisecond;
    run({5, 20}, 10);
    EXPECT_EQ(trials.path, GPUCRYPT_PATH_WORKER);
}

}  // namespace
}  // namespace gpucrypt::test
