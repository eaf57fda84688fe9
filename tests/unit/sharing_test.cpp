// SPDX-License-Identifier: GPL-2.0-only OR MIT
// How a worker gives way to another program, and keeps a GPU warm. The engine here only pretends.
#include <gtest/gtest.h>

#include <thread>

#include "gpu_worker/resident/leader.h"
#include "gpu_worker/server.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

class Sharing : public testing::Test, public Engine {
protected:
    struct Pretender : Binding {
        explicit Pretender(Sharing& owner) : test(owner) {}
        resident::Progress run(resident::Launch launch) override {
            test.launches.push_back(launch);
            return {{test.tail()}, launch.gives_way && test.has_neighbour ? 1U : 0U};
        }

        Sharing& test;
    };

    [[nodiscard]] const EngineInfo& info() const override { return about; }
    std::unique_ptr<Binding> bind(const Arena& /*arena*/) override {
        return std::make_unique<Pretender>(*this);
    }

    Server make_server(const LaunchLimits& limits) {
        Server server(*this, arena, limits);
        server.start(geometry);
        return server;
    }
    u32& tail() {
        return *reinterpret_cast<u32*>(&arena.bytes()[gpucrypt_layout_of(&geometry).rings]);
    }
    /// Returns how long the server then wants to sleep.
    Duration serve_a_request(Server& server) {
        ++tail();
        server.step();
        return server.step();
    }

    static constexpr gpucrypt_geometry geometry{1, 8, 1, 0};
    EngineInfo about;
    Arena arena{geometry, -1};
    std::vector<resident::Launch> launches;
    bool has_neighbour = true;
};

TEST_F(Sharing, ACrowdedWorkerSaysSoForAWhileAndStillServes) {
    Server server = make_server({.linger = 4ms});
    EXPECT_LT(serve_a_request(server), 1s);
    EXPECT_EQ(arena.control().crowded, 1);
    std::this_thread::sleep_for(serve_a_request(server));
    ASSERT_EQ(launches.size(), 2);
    EXPECT_LT(launches[1].idle_ns, launches[0].idle_ns);
    has_neighbour = false;
    EXPECT_EQ(serve_a_request(server), forever);
    EXPECT_EQ(arena.control().crowded, 0);
}

TEST_F(Sharing, AWorkerThatWasGivenAShareTakesIt) {
    Server server = make_server({.gives_way = false});
    EXPECT_EQ(serve_a_request(server), forever);
    EXPECT_EQ(arena.control().crowded, 0);
}

TEST_F(Sharing, AWarmUpKeepsTheGpuBusyWithNoRequestAndThenEnds) {
    has_neighbour = false;
    Server server = make_server({});
    arena.control().warm_up = 1;
    const auto start = Clock::now();
    while (server.step() != forever) {
        std::this_thread::sleep_for(10ms);
    }
    EXPECT_GE(Clock::now() - start, Duration(GPUCRYPT_WARM_UP_NS));
    EXPECT_EQ(launches.at(0).idle_ns, launches.at(0).life_ns);
}

TEST_F(Sharing, AWarmUpGivesWayToo) {
    Server server = make_server({});
    arena.control().warm_up = 1;
    server.step();
    EXPECT_GT(server.step(), Duration::zero());
    EXPECT_EQ(launches.size(), 1);
}

/// Whether a program that takes a turn after each of ours that is so long ends the launch.
bool is_noticed(Duration our_turn) {
    resident::TurnWatch watch(0);
    u64 now = 0;
    for (int turn = 0; turn < 20; ++turn, now += Duration(1ms).count()) {
        for (const u64 end = now + our_turn.count(); now < end; now += Duration(10us).count()) {
            watch.look(now);
            if (watch.sees_a_rival()) {
                return true;
            }
        }
    }
    return false;
}

TEST(Turns, ShowABusyProgramButNoDesktop) {
    EXPECT_TRUE(is_noticed(2ms));
    EXPECT_FALSE(is_noticed(6ms));
    EXPECT_FALSE(is_noticed(16ms));
}

}  // namespace
}  // namespace gpucrypt::test
