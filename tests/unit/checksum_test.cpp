// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "crypto_provider/arena/row_copy.h"
#include "gpu_worker/support/noise.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::test {
namespace {

u64 sum_of(const Bytes& data, u64 seed = 0) { return gpucrypt_sum(seed, data.data(), data.size()); }

/// Regular data is the hard case: nothing but its place tells one word from another.
TEST(Checksum, DiffersForEveryOneOrTwoFlippedBits) {
    for (const u8 filler : {0x00, 0xff}) {
        Bytes data(133, filler);
        const auto flip = [&](std::size_t bit) { data[bit / 8] ^= 1U << bit % 8; };
        std::unordered_set<u64> sums = {sum_of(data)};
        for (std::size_t first = 0; first < 8 * data.size(); ++first) {
            flip(first);
            ASSERT_TRUE(sums.insert(sum_of(data)).second) << first;
            for (std::size_t second = 0; second < first; ++second) {
                flip(second);
                ASSERT_TRUE(sums.insert(sum_of(data)).second) << first << " " << second;
                flip(second);
            }
            flip(first);
        }
    }
}

/// Otherwise two flips, anywhere in the longest request, could cancel.
TEST(Checksum, ChangesByAnotherAmountForEachBitOfARequest) {
    std::vector<u64> changes;
    for (u32 place = 0; place < 256 * 1024 / block_bytes; ++place) {
        const u64 clean = gpucrypt_term(0, place, 0, 0);
        for (u64 bit = 1; bit != 0; bit <<= 1) {
            changes.push_back(clean ^ gpucrypt_term(0, place, bit, 0));
            changes.push_back(clean ^ gpucrypt_term(0, place, 0, bit));
        }
    }
    std::ranges::sort(changes);
    EXPECT_NE(changes.front(), 0);
    EXPECT_EQ(std::ranges::adjacent_find(changes), changes.end());
}

TEST(Checksum, IsTheSumOfItsTermsAndCopiesExactly) {
    for (u32 length = 0; length < 200; ++length) {
        Bytes data(length);
        fill_with_noise(data, length);
        std::vector<std::array<u64, 2>> blocks(divide_up(length, block_bytes));
        std::ranges::copy(data, reinterpret_cast<u8*>(blocks.data()));
        u64 terms = 0;
        for (u32 place = 0; place < blocks.size(); ++place) {
            terms ^= gpucrypt_term(7, place, blocks[place][0], blocks[place][1]);
        }
        Bytes copy(length + 1, 0xa5);
        EXPECT_EQ(gpucrypt_copy_and_sum(7, copy.data(), data.data(), length), terms);
        data.push_back(0xa5);
        EXPECT_EQ(copy, data);
    }
}

TEST(Checksum, IsTheSameWithVectorsAtAnyAlignment) {
    if (!gpucrypt_vectors_begin()) {
        GTEST_SKIP() << "no AVX2";
    }
    for (u32 offset = 0; offset < 64; ++offset) {
        const u64 seed = offset * GPUCRYPT_OP_STEP;
        Bytes data(GPUCRYPT_ROW + 64);
        fill_with_noise(data, offset);
        Bytes copy(data.size(), 0xa5);
        Bytes expected = copy;
        EXPECT_EQ(gpucrypt_copy_row(true, seed, &copy[63 - offset], &data[offset], nullptr),
                  gpucrypt_copy_and_sum(seed, &expected[63 - offset], &data[offset], GPUCRYPT_ROW));
        EXPECT_EQ(copy, expected);
    }
}

}  // namespace
}  // namespace gpucrypt::test
