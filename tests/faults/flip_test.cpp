// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Flips each bit of every value that both sides read, at each moment, for each operation and key
// size. No flip may give wrong bytes with sums that the module would accept.
#include <gtest/gtest.h>

#include "gpu_worker/support/noise.h"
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
        if (std::get<0>(GetParam()) == "cuda" && !cuda_obstacle(0).empty()) {
            GTEST_SKIP() << cuda_obstacle(0);
        }
    }

    static std::vector<FlipOutcome> run(const FlipCase& given, std::span<const Flip> flips) {
#ifdef GPUCRYPT_HAVE_CUDA
        if (std::get<0>(GetParam()) == "cuda") {
            return flip_on_gpu(given, flips);
        }
#endif
        return flip_on_host(given, flips);
    }

    /// The cell has the second row of a sector, and in CBC encryption the first too.
    void prepare(u32 key_bytes) {
        Message message{
            operation.op, Bytes(key_bytes), {3, 4}, Bytes(2UL * row_bytes), operation.cipher};
        fill_with_noise(message.key, 1);
        fill_with_noise(message.data, 2);
        const u32 first = is_xts(operation.op) ? 1 : 0;
        rows = operation.op == Op::cbc_encrypt ? 2 : 1;

        const Arena arena({1, 1, 1, 0}, -1);
        Sender sender(arena, 0);
        sender.use_key(operation, message.key);
        gpucrypt_cells_add(&sender.cells, false, &message.data[std::size_t{first} * row_bytes],
                           rows * row_bytes, message.iv.data(), first, message.data.data());
        gpucrypt_cells_send(&sender.cells);
        given = {*sender.cells.orders, *sender.slot, {}, {}, {}};
        std::copy_n(sender.cells.data, GPUCRYPT_PAGE, given.data);
        const Bytes result = reference_result(message);
        for (std::size_t row = 0; row < rows; ++row) {
            given.seeds[row] = sender.cells.notes[row].seed + 1;
            right[row] = {
                sender.cells.notes[row].sum,
                gpucrypt_sum(given.seeds[row], &result[(first + row) * row_bytes], row_bytes)};
        }
    }

    [[nodiscard]] std::string_view judge(const FlipOutcome& found) const {
        // The module may take a result by its sums alone, before the receipt's word.
        bool accepted = true;
        bool wrong = false;
        for (u32 row = 0; row < rows; ++row) {
            accepted &= found.sums[row].input == right[row].input &&
                        found.sums[row].result == found.sums_of_memory[row];
            wrong |= found.sums_of_memory[row] != right[row].result;
        }
        return !accepted ? "caught" : wrong ? "escaped" : "harmless";
    }

    Operation operation = Operation::of(std::get<1>(GetParam()));
    FlipCase given{};
    u32 rows = 0;
    gpucrypt_sums right[FlipCase::most_rows]{};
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
    std::map<std::string_view, u64> verdicts;
    for (const u32 key_bytes : key_sizes(operation)) {
        prepare(key_bytes);
        const FlipOutcome clean = run(given, {{Flip{}}})[0];
        ASSERT_EQ(judge(clean), "harmless");
        std::vector<Flip> flips;
        for (u32 i = 0; i < clean.bits * clean.moments; ++i) {
            flips.push_back({i % clean.bits, i / clean.bits});
        }
        const auto outcomes = run(given, flips);
        for (std::size_t i = 0; i < flips.size(); ++i) {
            const std::string_view verdict = judge(outcomes[i]);
            if (++verdicts[verdict] <= 10 && verdict == "escaped") {
                ADD_FAILURE() << fmt::format("bit {} at moment {}, with a key of {} bytes",
                                             flips[i].bit, flips[i].moment, key_bytes);
            }
        }
    }
    fmt::print("flips: {} caught {} harmless {} escaped {}\n", operation.name(), verdicts["caught"],
               verdicts["harmless"], verdicts["escaped"]);
    EXPECT_GT(verdicts["caught"], 0);
    EXPECT_GT(verdicts["harmless"], 0);
}

}  // namespace
}  // namespace gpucrypt::test
