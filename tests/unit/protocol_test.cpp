// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The talk between a guest's agent and the worker.
#include <gtest/gtest.h>

#include "gpu_worker/guest/conversation.h"

namespace gpucrypt::guest {
namespace {

TEST(Decoder, CarriesAnOffer) {
    Packet ready{Kind::ready, 1};
    ready.offer.geometry = {3, 64, 8, 0};
    ready.offer.arena_id[15] = 15;
    ready.offer.algorithms = GPUCRYPT_ALGORITHM_BIT(GPUCRYPT_CBC_AES);
    const Offer heard = Decoder().feed(encode(ready)).at(0).offer;
    EXPECT_EQ(heard.geometry.ring_depth, 64);
    EXPECT_EQ(heard.arena_id, ready.offer.arena_id);
    EXPECT_EQ(heard.algorithms, ready.offer.algorithms);
}

TEST(Decoder, ReadsOnlyTheProtocolOfAnotherRelease) {
    const auto packets = Decoder().feed(R"({"type":"ready","conversation":5,"protocol":1})"
                                        "\n");
    EXPECT_EQ(packets.at(0).protocol, 1);
}

TEST(Decoder, JoinsPiecesAndSkipsNonsense) {
    const std::string stream = std::string(100'000, '[') + "\n[]\n7\n" +
                               R"({"type":"hello","conversation":-1,"protocol":1,"cpus":1})" +
                               "\n{\"type\":\"sto" + encode({Kind::wake, 9});
    Decoder decoder;
    std::vector<Packet> packets;
    for (const char byte : stream) {
        std::ranges::move(decoder.feed({&byte, 1}), std::back_inserter(packets));
    }
    ASSERT_EQ(packets.size(), 1);
    EXPECT_EQ(packets[0].kind, Kind::wake);
    EXPECT_EQ(packets[0].conversation, 9);
}

class Talk : public testing::Test {
protected:
    Packet greet(u32 number, u32 cpus = 2, u32 protocol = GPUCRYPT_PROTOCOL) {
        return conversation.hear({Kind::hello, number, protocol, cpus}).value();
    }

    /// Only a running server confirms erasures.
    bool is_serving() {
        ++arena.control().erase_requested;
        conversation.step();
        return arena.control().erase_confirmed == arena.control().erase_requested;
    }

    std::unique_ptr<Engine> engine = make_emulated_engine();
    Arena arena{{4, 4, 4, 0}, -1};
    Server server{*engine, arena, {}};
    Conversation conversation{server, arena, engine->info(), true};
};

TEST_F(Talk, RunsTheEngineOnlyFromStartToStop) {
    conversation.hear({Kind::start, 0});
    EXPECT_FALSE(is_serving());
    greet(1);
    EXPECT_FALSE(is_serving());
    conversation.hear({Kind::start, 1});
    EXPECT_TRUE(is_serving());
    EXPECT_EQ(conversation.hear({Kind::stop, 1}).value().kind, Kind::stopped);
    conversation.hear({Kind::start, 1});
    EXPECT_FALSE(is_serving());
}

TEST_F(Talk, StopsForANewHelloAndIgnoresTheOldConversation) {
    const ArenaId first = greet(1).offer.arena_id;
    conversation.hear({Kind::start, 1});
    EXPECT_NE(greet(2).offer.arena_id, first);
    conversation.hear({Kind::start, 1});
    EXPECT_FALSE(is_serving());
}

TEST_F(Talk, GivesARingForEachCpuThatFits) {
    EXPECT_EQ(greet(1, 0).offer.geometry.ring_count, 2);
    EXPECT_EQ(greet(1, 1).offer.geometry.ring_count, 2);
    EXPECT_EQ(greet(1, ~0U).offer.geometry.ring_count, 4);
}

TEST_F(Talk, AnswersAnotherProtocolWithItsOwnAndDoesNotServe) {
    EXPECT_EQ(greet(1, 2, 99).protocol, GPUCRYPT_PROTOCOL);
    conversation.hear({Kind::start, 1});
    EXPECT_FALSE(is_serving());
}

}  // namespace
}  // namespace gpucrypt::guest
