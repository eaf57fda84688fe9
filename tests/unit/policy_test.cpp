// SPDX-License-Identifier: GPL-2.0-only OR MIT
// offload=auto against simulated volumes, in simulated time.
#include "crypto_provider/shared/policy.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace gpucrypt {
namespace {

/// Speeds are in GB/s, and times in seconds.
struct Volume {
    double cpu_speed = 1;
    double gpu_speed = 2;
    double cipher_ns_per_byte = 2.5;
    double offload_ns_per_byte = 0.6;
    double waiting_ns_per_byte = 0;
    double noise = 0.1;  ///< Of each millisecond's speed.
    /// The GPU has a tenth of its speed until it has been busy for so long.
    double cold = 0;
    double burst_bytes = 0;
    double pause = 0;

    gpucrypt_policy policy{};
    double now = 1;
    double warm_up_ends = 0;
    int warm_ups = 0;
    std::mt19937 dice{1};

    struct Outcome {
        double speed;
        double offloaded;
    };

    Outcome run(double seconds) {
        double bytes = 0;
        double offloaded = 0;
        double paused = 0;
        double luck = 1;
        for (const double end = now + seconds; now < end;) {
            const bool on_gpu = gpucrypt_policy_offloads(&policy);
            const double step = gpucrypt_policy_report_bytes(&policy);
            const double speed = !on_gpu ? cpu_speed : cold > 0 ? gpu_speed / 10 : gpu_speed;
            const double took = step / speed / luck / 1e9;
            if (std::floor((now + took) * 1e3) != std::floor(now * 1e3)) {
                luck = std::exp(std::normal_distribution(0.0, noise)(dice));
            }
            cold -= on_gpu || now < warm_up_ends ? took : 0;
            now += took;
            if (pause != 0 && std::fmod(bytes, burst_bytes) + step >= burst_bytes) {
                now += pause;
                paused += pause;
            }
            bytes += step;
            offloaded += on_gpu ? step : 0;
            const double late_ns = std::max(0.0, took * 1e9 - step / cpu_speed);
            report(step, on_gpu ? step * waiting_ns_per_byte + late_ns : 0);
        }
        return {bytes / (seconds - paused) / 1e9, offloaded / bytes};
    }

    void report(double bytes, double waited_ns) {
        const gpucrypt_traffic traffic{
            static_cast<__u32>(bytes), static_cast<__u64>(bytes * cipher_ns_per_byte),
            static_cast<__u64>(bytes * offload_ns_per_byte), static_cast<__u64>(waited_ns)};
        gpucrypt_policy_report(&policy, &traffic, static_cast<__u64>(now * 1e9));
        if (std::exchange(policy.wants_warm_up, false)) {
            ++warm_ups;
            warm_up_ends = now + GPUCRYPT_WARM_UP_NS / 1e9;
        }
    }
};

TEST(Policy, TriesNoCipherThatCostsLessThanOffloading) {
    // Nanoseconds on a Xeon with VAES: AES-XTS, AES-CBC encryption and Serpent.
    EXPECT_FALSE(gpucrypt_can_gain({300, 900}, 4096));
    EXPECT_FALSE(gpucrypt_can_gain({70, 120}, 512));
    EXPECT_TRUE(gpucrypt_can_gain({4200, 900}, 4096));
    EXPECT_TRUE(gpucrypt_can_gain({1300, 120}, 512));
}

TEST(Policy, StartsOnTheCpuAndSoonFindsAFasterGpu) {
    Volume volume;
    EXPECT_EQ(volume.run(0.005).offloaded, 0);
    volume.run(0.05);
    EXPECT_GT(volume.run(1).speed, 0.98 * volume.gpu_speed);
    EXPECT_TRUE(gpucrypt_policy_gains(&volume.policy));
    EXPECT_EQ(volume.warm_ups, 0);
}

TEST(Policy, LosesLittleToASlowerGpuAtAnyRate) {
    for (const double speed : {0.05, 1.0, 20.0}) {
        for (const double ratio : {0.01, 0.3, 0.88}) {
            Volume volume{.cpu_speed = speed, .gpu_speed = speed * ratio, .waiting_ns_per_byte = 5};
            volume.run(0.15);
            EXPECT_GT(volume.run(2).speed, 0.97 * speed) << speed << " " << ratio;
            EXPECT_FALSE(gpucrypt_policy_gains(&volume.policy));
        }
    }
}

TEST(Policy, GivesATieToWhicheverTakesLessCpuTime) {
    Volume saves{.cpu_speed = 0.55, .gpu_speed = 0.55, .noise = 0.02};
    saves.run(0.3);
    EXPECT_GT(saves.run(10).offloaded, 0.9);
    Volume spins{.cpu_speed = 0.55, .gpu_speed = 0.55, .waiting_ns_per_byte = 2, .noise = 0.02};
    spins.run(0.3);
    EXPECT_LT(spins.run(10).offloaded, 0.1);
}

TEST(Policy, SavedCpuTimeDoesNotExcuseASlowerGpu) {
    Volume volume{.gpu_speed = 0.9};
    EXPECT_LT(volume.run(10).offloaded, 0.1);
}

TEST(Policy, WarmsAGpuThatIsSlowForItsFirstHalfSecond) {
    Volume volume{.cold = 0.5};
    EXPECT_GT(volume.run(0.7).speed, 0.95 * volume.cpu_speed);
    volume.run(0.1);
    EXPECT_GT(volume.run(1).speed, 0.95 * volume.gpu_speed);
    EXPECT_EQ(volume.warm_ups, 1);
}

TEST(Policy, SeldomWarmsAGpuThatNeverWinsAndNeverForLightTraffic) {
    Volume heavy{.gpu_speed = 0.5};
    heavy.run(50);
    EXPECT_EQ(heavy.warm_ups, 2);
    Volume light{.cpu_speed = 0.01, .gpu_speed = 0.005};
    light.run(50);
    EXPECT_GT(light.policy.verdicts, 0);
    EXPECT_EQ(light.warm_ups, 0);
}

TEST(Policy, FollowsAChangeOfLoad) {
    Volume volume;
    volume.run(10);
    volume.cpu_speed = 0.06;
    volume.gpu_speed = 0.03;
    volume.run(0.6);
    EXPECT_LT(volume.run(2).offloaded, 0.05);
    volume.cpu_speed = 1;
    volume.gpu_speed = 2;
    volume.run(1);
    EXPECT_GT(volume.run(2).offloaded, 0.95);
}

TEST(Policy, JudgesBurstsWithoutTheirPauses) {
    for (const double ratio : {0.5, 2.0}) {
        Volume volume{.gpu_speed = ratio, .burst_bytes = 2 << 20, .pause = 0.05};
        volume.run(3);
        EXPECT_NEAR(volume.run(30).offloaded, ratio > 1 ? 1 : 0, 0.1);
    }
}

TEST(Policy, TakesAStallOfTheWorkerForNoPause) {
    Volume volume;
    while (!volume.policy.trying) {
        volume.run(0.0001);
    }
    volume.now += 0.05;
    volume.report(8192, 0.05e9);
    EXPECT_FALSE(gpucrypt_policy_offloads(&volume.policy));
}

}  // namespace
}  // namespace gpucrypt
