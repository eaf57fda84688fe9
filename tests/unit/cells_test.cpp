// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The sender's side of a ring, against an engine that the test plays.
#include <gtest/gtest.h>

#include "gpu_worker/selftest/loopback.h"
#include "gpu_worker/support/noise.h"

namespace gpucrypt::test {
namespace {

class Cells : public testing::Test {
protected:
    static constexpr gpucrypt_geometry geometry{1, 4, 1, 0};

    Cells() { fill_with_noise(data, 1); }

    u32 send() {
        gpucrypt_cells_add(&cells, gpucrypt_vectors_begin(), data.data(), data.size(), iv.data(), 0,
                           data.data());
        gpucrypt_cells_send(&cells);
        return cells.tail - 1;
    }

    void finish(u32 number, u64 status = GPUCRYPT_STATUS_OK) {
        gpucrypt_cells_receipt(&cells, number)->word = status << 32 | (number + 1);
    }

    gpucrypt_progress progress(u32 number) { return gpucrypt_cells_progress(&cells, number); }

    Arena arena{geometry, -1};
    Sender sender{arena, 0};
    gpucrypt_cells& cells = sender.cells;
    Bytes data = Bytes(GPUCRYPT_PAGE);
    Iv iv{};
};

TEST_F(Cells, FinishInAnyOrder) {
    const u32 first = send();
    const u32 second = send();
    finish(second);
    EXPECT_EQ(progress(first), GPUCRYPT_CELL_PENDING);
    EXPECT_EQ(progress(second), GPUCRYPT_CELL_DONE);
    EXPECT_TRUE(gpucrypt_cells_advance(&cells) && cells.head == 0);
    finish(first);
    EXPECT_TRUE(gpucrypt_cells_advance(&cells) && cells.head == 2);
}

TEST_F(Cells, AreNotUsedAgainWhileLateOrWanted) {
    for (u32 i = 0; i < cells.depth; ++i) {
        ASSERT_TRUE(gpucrypt_cells_have_room(&cells, 0));
        send();
    }
    EXPECT_FALSE(gpucrypt_cells_have_room(&cells, cells.tail));
    finish(0);
    ASSERT_TRUE(gpucrypt_cells_advance(&cells));
    EXPECT_FALSE(gpucrypt_cells_have_room(&cells, 0));
    EXPECT_TRUE(gpucrypt_cells_have_room(&cells, 1));
}

TEST_F(Cells, ShowAReceiptThatIsRefusedInventedOrOfAnotherLap) {
    finish(send(), GPUCRYPT_STATUS_STALE_KEY);
    EXPECT_EQ(progress(0), GPUCRYPT_CELL_REFUSED);
    EXPECT_TRUE(gpucrypt_cells_advance(&cells));
    finish(1);
    EXPECT_FALSE(gpucrypt_cells_advance(&cells));
    finish(send() + cells.depth);
    EXPECT_EQ(progress(1), GPUCRYPT_CELL_BROKEN);
}

TEST_F(Cells, SurviveTheWrapOfTheirNumbers) {
    cells.head = cells.tail = -3 * cells.depth;
    for (u32 i = 0; i < cells.depth; ++i) {
        finish(cells.tail - 1 - i);
    }
    for (u32 i = 0; i < 6 * cells.depth; ++i) {
        const u32 number = send();
        ASSERT_EQ(progress(number), GPUCRYPT_CELL_PENDING);
        finish(number);
        ASSERT_TRUE(gpucrypt_cells_advance(&cells) && cells.head == cells.tail);
    }
}

TEST_F(Cells, MatchOnlyTheBytesThatWereSentInThoseRows) {
    const u32 number = send();
    Bytes copy(data.size());
    const auto matches = [&](u32 row, std::size_t from_row, u32 length) {
        return gpucrypt_cells_match(&cells, false, number, row, copy.data(),
                                    &data[from_row * GPUCRYPT_ROW], length, data.data());
    };
    EXPECT_TRUE(matches(0, 0, GPUCRYPT_PAGE));
    EXPECT_FALSE(matches(1, 0, GPUCRYPT_ROW));
    data.back() ^= 1;
    EXPECT_FALSE(matches(0, 0, GPUCRYPT_PAGE));
    EXPECT_TRUE(matches(6, 6, GPUCRYPT_ROW));
}

/// A cascade's layers share IVs, and volumes share zeros.
TEST_F(Cells, SumEqualDataDifferentlyForEachKeyDirectionIvAndNumber) {
    std::ranges::fill(data, 0);
    std::set<u64> sums;
    const auto expect_new_sums = [&](u32 number) {
        cells.tail = number;
        for (const auto& note : std::span(gpucrypt_cells_notes(&cells, send()), GPUCRYPT_ROWS)) {
            EXPECT_TRUE(sums.insert(note.sum).second);
        }
    };
    for (const u8 key : {1, 2}) {
        for (const Op op : {Op::xts_encrypt, Op::xts_decrypt}) {
            sender.use_key(op, Bytes(32, key));
            expect_new_sums(0);
        }
    }
    expect_new_sums(cells.depth);
    for (u8& byte : iv) {
        byte = 1;
        expect_new_sums(0);
    }
}

}  // namespace
}  // namespace gpucrypt::test
