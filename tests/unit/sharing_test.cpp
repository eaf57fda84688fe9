// SPDX-License-Identifier: GPL-2.0-only OR MIT
// How a worker gives way to another program, and keeps a GPU warm. The engine here only pretends.
#include <gtest/gtest.h>

#include "gpu_worker/engine/server.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

class Sharing : public testing::Test, public Engine {
protected:
    struct Pretender : Launcher {
        explicit Pretender(Sharing& owner) : test(owner) {}
        resident::Progress run(resident::Launch launch) override {
            test.launches.push_back(launch);
            test.now += 1ms;
            return {{test.tail()}, 0, launch.gives_way ? static_cast<u64>(test.turn.count()) : 0};
        }

        Sharing& test;
    };

    [[nodiscard]] const EngineInfo& info() const override { return about; }
    std::unique_ptr<Launcher> launcher_for(const Arena& /*arena*/) override {
        return std::make_unique<Pretender>(*this);
    }

    Server make_server(const LaunchLimits& limits) {
        Server server(*this, arena, limits, [this] { return now; });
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
    Clock::time_point now{1h};
    EngineInfo about;
    Arena arena{geometry, -1};
    std::vector<resident::Launch> launches;
    /// Of another program, in each launch. With this one, no time is left between its turns.
    Duration turn = 1h;
};

TEST_F(Sharing, ACrowdedWorkerSaysSoForAWhileAndStillServes) {
    Server server = make_server({.linger = 4ms});
    serve_a_request(server);
    EXPECT_EQ(arena.control().crowded, 0);
    EXPECT_EQ(serve_a_request(server), 250ms);
    EXPECT_EQ(arena.control().crowded, 1);
    now += serve_a_request(server);
    ASSERT_EQ(launches.size(), 3);
    EXPECT_LT(launches[2].idle_ns, launches[0].idle_ns);
    turn = 0s;
    serve_a_request(server);
    EXPECT_EQ(arena.control().crowded, 0);
}

TEST_F(Sharing, AWorkerThatWasGivenAShareTakesIt) {
    Server server = make_server({.gives_way = false});
    EXPECT_EQ(serve_a_request(server), forever);
    EXPECT_EQ(arena.control().crowded, 0);
}

TEST_F(Sharing, AWarmUpKeepsTheGpuBusyWithNoRequestAndThenEnds) {
    turn = 0s;
    Server server = make_server({});
    arena.control().warm_up = 1;
    const auto start = now;
    while (server.step() != forever) {
    }
    EXPECT_EQ(now - start, Duration(GPUCRYPT_WARM_UP_NS));
    EXPECT_EQ(launches.at(0).idle_ns, launches.at(0).life_ns);
}

TEST_F(Sharing, AWarmUpGivesWayToo) {
    Server server = make_server({});
    arena.control().warm_up = 1;
    server.step();
    server.step();
    EXPECT_GT(server.step(), Duration::zero());
    EXPECT_EQ(launches.size(), 2);
}

TEST_F(Sharing, LaunchesAreBriefBesideADesktopAndLingerAsASeries) {
    turn = 600us;
    Server server = make_server({.linger = 1h});
    for (int i = 0; i < 3; ++i) {
        serve_a_request(server);
    }
    EXPECT_FALSE(launches.front().brief);
    EXPECT_TRUE(launches.back().brief);
    EXPECT_LT(Duration(launches.back().life_ns), 450us);
    const std::size_t before = launches.size();
    server.step();
    EXPECT_EQ(launches.size(), before + 1);
}

/// A stream beside a program that draws a frame in each period, in simulated time.
struct Desk {
    /// Returns the share of its frames that met a launch of ours.
    double run(Duration period, Duration work, Duration length) {
        constexpr Duration slice = 2100us;
        constexpr Duration context_switches = 250us;
        int frames = 0;
        double met = 0;
        for (const auto end = now + length; now < end; ++frames) {
            const auto next = now + period;
            met += is_crowded() ? 0 : 1;
            for (Duration left = work; left > 0s; left -= slice) {
                launch(std::min(left, slice) + context_switches);
            }
            while (now < next) {
                launch(0s);
            }
        }
        return met / frames;
    }

    [[nodiscard]] bool is_crowded() const { return now < neighbours.crowded_until(); }

    void launch(Duration turn) {
        const bool launches = !is_crowded();
        now += turn + 400us;
        if (launches) {
            neighbours.note_launch(now, turn + 400us, turn);
        }
    }

    Clock::time_point now{1h};
    Neighbours neighbours;
};

TEST(Neighbours, NoDesktopCrowdsTheGpuHoweverManyTurnsItTakes) {
    for (const int hertz : {60, 144, 240}) {
        for (const int turns : {1, 2, 3}) {
            Desk desk;
            EXPECT_EQ(desk.run(Duration(1s) / hertz / turns, 450us / turns, 10s), 1) << hertz;
            EXPECT_TRUE(desk.neighbours.are_present());
        }
    }
}

TEST(Neighbours, AGameSoonHasAllButOneInAHundredOfItsFramesToItself) {
    Desk desk;
    desk.run(16667us, 5900us, 2s);
    EXPECT_LT(desk.run(16667us, 5900us, 60s), 0.01);
    desk.run(1ms, 0s, 8s);
    EXPECT_EQ(desk.run(1ms, 0s, 1s), 1);
    EXPECT_FALSE(desk.neighbours.are_present());
}

TEST(Neighbours, AProgramThatFillsTheGpuWithShortTurnsCrowdsItToo) {
    EXPECT_LT(Desk().run(0s, 800us, 10s), 0.05);
}

TEST(Neighbours, ARareLongTurnIsNoDesktopAndNoCrowd) {
    Desk desk;
    for (int i = 0; i < 10; ++i) {
        desk.launch(20ms);
        EXPECT_FALSE(desk.neighbours.are_present() || desk.is_crowded());
        desk.run(1ms, 0s, 200ms);
    }
}

}  // namespace
}  // namespace gpucrypt::test
