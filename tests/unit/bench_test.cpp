// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <gtest/gtest.h>

#include "benchmarks/load.h"

namespace gpucrypt::bench {
namespace {

// On the worker's path each of these runs is one request, which is too little for a report.
TEST(Bench, ThePolicyHearsOfTrafficThatIsSpreadOverShortRuns) {
    const StopSignal stop;
    const OpenSsl openssl;
    WorkingSet working_set(1 << 20);
    const auto engine = make_emulated_engine();
    LoadGenerator generator(*engine, 1, openssl, working_set, stop);
    constexpr u32 length = 4096;
    Series series({{Op::xts_encrypt, CipherId::serpent}, length, 1, 1, Path::automatic});
    // These costs earn the worker a trial on any machine. Either path may win it.
    series.judge = std::make_unique<Judge>(gpucrypt_costs{10'000, 100}, length);
    for (int run = 0; run < 5000 && series.tally.offloaded == 0; ++run) {
        generator.extend(series, 0);
    }
    ASSERT_GT(series.tally.offloaded, 0U);

    const gpucrypt_policy before = series.judge->policy();
    for (u32 bytes = 0; bytes < gpucrypt_policy_report_bytes(&before); bytes += length) {
        generator.extend(series, 0);
    }
    EXPECT_GT(series.judge->policy().reported_ns, before.reported_ns);
}

}  // namespace
}  // namespace gpucrypt::bench
