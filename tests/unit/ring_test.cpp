// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The producer's ring code, against a worker that the test plays.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "crypto_provider/shared/producer.h"
#include "gpu_worker/arena.h"

namespace gpucrypt::test {
namespace {

class Ring : public testing::Test {
protected:
    static constexpr gpucrypt_geometry geometry{1, 512, 1, 0};

    Ring() { gpucrypt_ring_init(&ring, arena.bytes().data(), &geometry, 0, slots.data()); }

    gpucrypt_descriptor send(u32 length = 512) {
        gpucrypt_descriptor descriptor{};
        descriptor.length = length;
        gpucrypt_ring_stage(&ring, gpucrypt_ring_reserve(&ring, length), &descriptor);
        gpucrypt_ring_flush(&ring);
        return descriptor;
    }

    void complete(const gpucrypt_descriptor& descriptor, u64 status = GPUCRYPT_STATUS_OK) {
        ring.completions[completed % ring.depth] =
            descriptor.cookie | u64{descriptor.tag} << GPUCRYPT_CQE_TAG_SHIFT |
            status << GPUCRYPT_CQE_STATUS_SHIFT |
            u64{GPUCRYPT_LAP(completed, ring.depth)} << GPUCRYPT_CQE_LAP_SHIFT;
        ++completed;
    }

    Arena arena{geometry, -1};
    std::array<gpucrypt_slot, geometry.ring_depth> slots{};
    gpucrypt_ring ring{};
    u32 completed = 0;
};

TEST_F(Ring, TakesCompletionsInAnyOrder) {
    const auto first = send();
    const auto second = send();
    EXPECT_EQ(gpucrypt_ring_take(&ring), GPUCRYPT_RING_NONE);
    complete(second);
    complete(first);
    EXPECT_EQ(gpucrypt_ring_take(&ring), second.tag);
    EXPECT_EQ(gpucrypt_ring_take(&ring), first.tag);
    EXPECT_EQ(gpucrypt_ring_take(&ring), GPUCRYPT_RING_NONE);
}

TEST_F(Ring, KeepsTheDescriptorOfARequestThatALapHasOvertaken) {
    for (int lap = 0; lap < 3; ++lap) {
        const auto slow = send();
        for (u32 i = 1; i < ring.depth; ++i) {
            complete(send());
            gpucrypt_ring_release(&ring, gpucrypt_ring_take(&ring));
        }
        ASSERT_EQ(gpucrypt_ring_reserve(&ring, 512), GPUCRYPT_RING_NONE);
        complete(slow);
        gpucrypt_ring_release(&ring, gpucrypt_ring_take(&ring));
        complete(send());
        gpucrypt_ring_release(&ring, gpucrypt_ring_take(&ring));
    }
}

TEST_F(Ring, FaultsOnASecondCompletion) {
    const auto request = send();
    complete(request);
    complete(request);
    EXPECT_EQ(gpucrypt_ring_take(&ring), request.tag);
    EXPECT_EQ(gpucrypt_ring_take(&ring), GPUCRYPT_RING_FAULT);
}

TEST_F(Ring, FaultsOnALateCompletionForAReusedTag) {
    const auto old = send();
    complete(old);
    gpucrypt_ring_release(&ring, gpucrypt_ring_take(&ring));
    ASSERT_EQ(send().tag, old.tag);
    complete(old);
    EXPECT_EQ(gpucrypt_ring_take(&ring), GPUCRYPT_RING_FAULT);
}

TEST_F(Ring, FaultsOnATagOutsideTheRing) {
    auto request = send();
    request.tag = geometry.ring_depth;
    complete(request);
    EXPECT_EQ(gpucrypt_ring_take(&ring), GPUCRYPT_RING_FAULT);
}

TEST_F(Ring, FaultsOnARefusal) {
    complete(send(), GPUCRYPT_STATUS_STALE_KEY);
    EXPECT_EQ(gpucrypt_ring_take(&ring), GPUCRYPT_RING_FAULT);
}

TEST_F(Ring, SurvivesTheWrapOfItsPositions) {
    ring.tail = ring.head = completed = -3 * geometry.ring_depth;
    for (u32 i = 0; i < 6 * geometry.ring_depth; ++i) {
        const auto request = send();
        ASSERT_EQ(gpucrypt_ring_take(&ring), GPUCRYPT_RING_NONE);
        complete(request);
        ASSERT_EQ(gpucrypt_ring_take(&ring), request.tag);
        gpucrypt_ring_release(&ring, request.tag);
    }
}

TEST_F(Ring, PreviewsOnlyARequestThatIsAlone) {
    send(1024);
    send(2048);
    constexpr u32 length_word = offsetof(gpucrypt_descriptor, length) / sizeof(u32);
    EXPECT_EQ(ring.front->preview[length_word], u64{1} << 32 | 1024);
}

TEST_F(Ring, ReplacesAPreviewBeforeItsTailComesRound) {
    ring.tail = ring.head = GPUCRYPT_PREVIEW_LIFE - 2;
    send();
    send();
    EXPECT_EQ(ring.front->preview[0] >> 32, GPUCRYPT_PREVIEW_LIFE);
}

TEST_F(Ring, ReservesTheLowestFreeRun) {
    std::mt19937 random(1);
    std::array<bool, geometry.ring_depth> used{};
    std::vector<int> held;
    for (int step = 0; step < 20000; ++step) {
        const u32 length =
            2049 + random() % (random() % 2 == 0 ? 8192 : GPUCRYPT_MAX_REQUEST - 2048);
        const u32 count = gpucrypt_pages_for(length);
        auto* run = std::search_n(used.begin(), used.end(), count, false);
        const int tag = gpucrypt_ring_reserve(&ring, length);
        ASSERT_EQ(tag >= 0, run != used.end());
        if (tag >= 0) {
            ASSERT_EQ(slots.at(tag).offset, (run - used.begin()) * GPUCRYPT_PAGE);
            std::fill_n(run, count, true);
            held.push_back(tag);
        } else {
            std::swap(held[random() % held.size()], held.back());
            const gpucrypt_slot& slot = slots.at(held.back());
            std::fill_n(&used.at(slot.offset / GPUCRYPT_PAGE), gpucrypt_pages_for(slot.length),
                        false);
            gpucrypt_ring_release(&ring, held.back());
            held.pop_back();
        }
    }
}

TEST_F(Ring, PacksSectorsUntilItHasNoEntryLeft) {
    for (u32 i = 0; i < geometry.ring_depth; ++i) {
        ASSERT_EQ(send(512).src, ring.data_offset + u64{i} * 512);
    }
    EXPECT_EQ(gpucrypt_ring_reserve(&ring, 512), GPUCRYPT_RING_NONE);
}

/// Each request's bytes hold its own mark, through any mixture of sizes and scrubs.
TEST_F(Ring, KeepsRequestsApartAndScrubsAllElse) {
    std::mt19937 random(2);
    std::vector<int> held;
    const auto mark = [](int tag) { return static_cast<u8>(tag % 255 + 1); };
    const auto scrub = [&] {
        for (u32 page = 0; page < ring.depth; ++page) {
            gpucrypt_ring_scrub(&ring, page);
        }
    };
    const std::span data(ring.data, std::size_t{ring.depth} * GPUCRYPT_PAGE);
    for (int step = 1; step <= 20000; ++step) {
        const u32 length = 1 + random() % (random() % 4 != 0 ? 2100 : 20000);
        if (const int tag = random() % 9 < 5 ? gpucrypt_ring_reserve(&ring, length) : -1;
            tag >= 0) {
            std::fill_n(gpucrypt_ring_data(&ring, tag), length, mark(tag));
            held.push_back(tag);
        } else if (!held.empty()) {
            std::swap(held[random() % held.size()], held.back());
            const u8* own = gpucrypt_ring_data(&ring, held.back());
            const u32 own_length = slots.at(held.back()).length;
            ASSERT_EQ(std::count(own, own + own_length, mark(held.back())), own_length);
            gpucrypt_ring_release(&ring, held.back());
            held.pop_back();
        }
        if (step % 2000 == 0) {
            scrub();
            ASSERT_EQ(data.size() - std::ranges::count(data, 0), ring.reserved_bytes);
        }
    }
    for (const int tag : held) {
        gpucrypt_ring_release(&ring, tag);
    }
    for (u32 i = 0; i < ring.depth * GPUCRYPT_PAGE / GPUCRYPT_MAX_REQUEST; ++i) {
        ASSERT_GE(gpucrypt_ring_reserve(&ring, GPUCRYPT_MAX_REQUEST), 0);
    }
}

TEST_F(Ring, RefusesLengthsPastItsLimits) {
    EXPECT_FALSE(gpucrypt_ring_fits(&ring, 0));
    EXPECT_TRUE(gpucrypt_ring_fits(&ring, GPUCRYPT_MAX_REQUEST));
    EXPECT_FALSE(gpucrypt_ring_fits(&ring, GPUCRYPT_MAX_REQUEST + 1));
}

}  // namespace
}  // namespace gpucrypt::test
