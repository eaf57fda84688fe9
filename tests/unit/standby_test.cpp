// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/standby.h"

#include <gtest/gtest.h>

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

TEST(Standby, PausesLongerAfterEachTryWithNoGain) {
    FruitlessTries tries;
    for (const Duration expected : {0min, 10min, 20min, 40min, 80min, 160min, 160min}) {
        tries.add(GainWatch(5min));
        EXPECT_EQ(tries.pause(5min), expected);
    }
}

TEST(Standby, IsNeverDueWithAPeriodOfZero) { EXPECT_EQ(GainWatch(0s).time_left(), forever); }

}  // namespace
}  // namespace gpucrypt
