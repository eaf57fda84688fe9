// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A fixture that runs a test on every engine, and skips the GPU's where there is none.
#pragma once

#include <gtest/gtest.h>

#include "tests/support/lockstep_engine.h"
#include "tests/support/random_messages.h"
#include "tests/support/references.h"

namespace gpucrypt::test {

class EachEngine : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (on_gpu() && !cuda_obstacle(0).empty()) {
            GTEST_SKIP() << cuda_obstacle(0);
        }
        const bool turing = GetParam() == "cuda_turing";
        engine = make({.name = on_gpu() ? "cuda" : "emulated",
                       .compact = turing,
                       .multiprocessors = turing ? 2U : 0});
    }

    virtual std::unique_ptr<Engine> make(const EngineOptions& options) {
        return GetParam() == "lockstep" ? make_lockstep_engine() : make_engine(options);
    }

    static bool on_gpu() { return GetParam().starts_with("cuda"); }

    /// How many random requests this engine gets through in about a second.
    static std::size_t workload() { return GetParam() == "lockstep" ? 30 : 1000; }

    void expect_right_results(Loopback& loopback, const std::vector<Message>& messages,
                              u32 ring = 0) const {
        std::vector<Message> results = messages;
        loopback.crypt(results, ring);
        for (std::size_t i = 0; i < messages.size(); ++i) {
            ASSERT_TRUE(results[i].data == reference_result(messages[i])) << describe(messages[i]);
        }
    }

    std::unique_ptr<Engine> engine;
};

#define GPUCRYPT_ON_EACH_ENGINE(suite)                                                       \
    INSTANTIATE_TEST_SUITE_P(, suite,                                                        \
                             testing::Values("emulated", "lockstep", "cuda", "cuda_turing"), \
                             [](const auto& named) { return named.param; })

}  // namespace gpucrypt::test
