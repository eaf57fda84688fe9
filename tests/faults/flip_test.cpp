// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Flips each bit of every value that both sides read, at each moment, for each operation and key
// size. No flip may give wrong bytes with sums that the module would accept.
#include <gtest/gtest.h>

#include "benchmarks/noise.h"
#include "tests/faults/flips.h"
#include "tests/support/references.h"

namespace gpucrypt::test {
namespace {

std::vector<u32> key_sizes(Operation operation) {
    const u32 keys = is_xts(operation.op) ? 2 : 1;
    if (operation.cipher == CipherId::sm4) {
        return {keys * 16};
    }
    return {keys * 16, keys * 24, keys * 32};
}

class Flips : public testing::TestWithParam<std::tuple<std::string, u32>> {
protected:
    void SetUp() override {
        if (std::get<0>(GetParam()) == "emulated") {
            flipper = make_host_flipper();
            return;
        }
#ifdef GPUCRYPT_HAVE_CUDA
        flipper = cuda_obstacle(0).empty() ? make_cuda_flipper() : nullptr;
#endif
        if (!flipper) {
            GTEST_SKIP() << cuda_obstacle(0);
        }
    }

    /// The tile starts within a sector. It ends in the next one, or with the job's ragged end.
    [[nodiscard]] FlipCase make_case(u32 key_bytes, bool is_run) const {
        const u32 lanes = flipper->lanes();
        FlipCase made{};
        bench::fill_with_noise(made.input, 1);
        bench::fill_with_noise(made.key, 2);
        Job& job = made.job;
        job = {nullptr,
               nullptr,
               {{3, 4, 5, 6}},
               nullptr,
               (6 * lanes + 1) * block_bytes,
               operation.op,
               static_cast<u8>(key_bytes),
               operation.cipher};
        job.length += valid_length(job.op, 17) ? 5 : 0;
        made.tile = {2, 3};
        if (is_run) {
            job.sector_shift = lanes == 1 ? 9 : 10;
            job.length = 3 << job.sector_shift;
            made.tile = job.op == Op::cbc_decrypt ? Tile{1, 3}
                        : lanes == 1              ? Tile{6, 19}
                                                  : Tile{1, 2};
        } else {
            // The sums pad with zeros, so they cannot tell if this byte is taken for padding.
            made.input[job.length - 1] = 0;
        }
        made.seed = gpucrypt_seed(gpucrypt_key_sum(made.key, key_bytes), operation.number());
        return made;
    }

    /// The trials are judged by a run with no flip, so the whole job must be right with none.
    void expect_the_right_result(FlipCase whole) {
        const Job& job = whole.job;
        const u32 step = job.sector_shift != 0 ? 1U << job.sector_shift : job.length;
        Bytes right;
        for (u32 at = 0; at < job.length; at += step) {
            Message message{job.op,
                            Bytes(whole.key, whole.key + job.key_bytes),
                            {},
                            Bytes(&whole.input[at], &whole.input[at + step]),
                            job.cipher};
            const u32 iv_at = job.length + at / step * block_bytes;
            std::memcpy(
                message.iv.data(),
                job.sector_shift != 0 ? static_cast<const void*>(&whole.input[iv_at]) : &job.iv,
                block_bytes);
            std::ranges::copy(reference_result(message), std::back_inserter(right));
        }
        whole.tile = {0, 1};
        EXPECT_EQ(flipper->run(whole, {{Flip{}}})[0].sum_of_memory,
                  gpucrypt_sum(whole.seed, right.data(), right.size()));
    }

    void flip_everything(const FlipCase& given) {
        const FlipOutcome clean = flipper->run(given, {{Flip{}}})[0];
        ASSERT_EQ(clean.end, FlipOutcome::finished);
        std::vector<Flip> flips;
        for (u32 i = 0; i < clean.bits * clean.moments; ++i) {
            flips.push_back({i % clean.bits, i / clean.bits});
        }
        const auto outcomes = flipper->run(given, flips);
        for (std::size_t i = 0; i < flips.size(); ++i) {
            const FlipOutcome& found = outcomes[i];
            // The other tiles are not run. They would add the same to both outcomes.
            const bool accepted = found.end == FlipOutcome::finished &&
                                  found.input_sum == clean.input_sum &&
                                  (found.result_sum ^ found.sum_of_memory) ==
                                      (clean.result_sum ^ clean.sum_of_memory);
            const char* verdict = found.end == FlipOutcome::left_out           ? "left out"
                                  : !accepted                                  ? "caught"
                                  : found.sum_of_memory == clean.sum_of_memory ? "harmless"
                                                                               : "escaped";
            if (++verdicts[verdict] <= 10 && verdict == std::string_view("escaped")) {
                ADD_FAILURE() << fmt::format(
                    "bit {} at moment {} of phase {}, with a key of {} bytes and sector shift {}",
                    flips[i].bit, flips[i].moment, static_cast<u32>(given.phase),
                    given.job.key_bytes, given.job.sector_shift);
            }
        }
    }

    Operation operation = Operation::of(std::get<1>(GetParam()));
    std::unique_ptr<Flipper> flipper;
    std::map<std::string_view, u64> verdicts;
};
INSTANTIATE_TEST_SUITE_P(, Flips,
                         testing::Combine(testing::Values("emulated", "cuda"),
                                          testing::Range<u32>(1, GPUCRYPT_OP_COUNT)),
                         [](const auto& named) {
                             std::string name = gpucrypt_op_name(std::get<1>(named.param));
                             std::ranges::replace(name, '-', '_');
                             return name + "_" + std::get<0>(named.param);
                         });

TEST_P(Flips, NoneEscapes) {
    for (const u32 key_bytes : key_sizes(operation)) {
        FlipCase given = make_case(key_bytes, false);
        expect_the_right_result(given);
        flip_everything(given);
        given.phase = FlipCase::work;
        flip_everything(given);
        if (has_runs(operation.op)) {
            given = make_case(key_bytes, true);
            given.phase = FlipCase::work;
            expect_the_right_result(given);
            flip_everything(given);
        }
    }
    fmt::print("flips: {} caught {} harmless {} left out {} escaped {}\n", operation.name(),
               verdicts["caught"], verdicts["harmless"], verdicts["left out"], verdicts["escaped"]);
    EXPECT_GT(verdicts["caught"], 0);
    EXPECT_GT(verdicts["harmless"], 0);
}

}  // namespace
}  // namespace gpucrypt::test
