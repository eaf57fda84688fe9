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
    Series series({{Op::xts_encrypt, CipherId::serpent}, 4096, 1, 1, Path::automatic});
    const auto grows = [&](const u64& count) {
        const u64 before = count;
        for (int run = 0; run < 5000 && count == before; ++run) {
            generator.extend(series, 0);
        }
        return count > before;
    };
    ASSERT_TRUE(grows(series.tally.offloaded));
    EXPECT_TRUE(grows(series.tally.on_cpu));
}

}  // namespace
}  // namespace gpucrypt::bench
