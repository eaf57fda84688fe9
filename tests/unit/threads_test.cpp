// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The resident kernel with a thread for each warp, so that ThreadSanitizer sees any race between
// them. The other engines on the host have the warps take turns.
#include <gtest/gtest.h>

#include <barrier>
#include <deque>

#include "gpu_worker/engine/host_engine.h"
#include "tests/support/random_messages.h"
#include "tests/support/references.h"

namespace gpucrypt::test {
namespace {

/// One warp of a group.
class ThreadWarps {
public:
    using Team = SoloTeam;
    static constexpr bool spins = true;

    ThreadWarps(std::barrier<>& barrier, u32 warp) : barrier_(barrier), warp_(warp) {}

    template <class Work>
    void each(const Work& work) {
        work(warp_, kept_);
        barrier_.arrive_and_wait();
    }

    template <class Work>
    void last(const Work& work) const {
        if (warp_ == cell_rows - 1) {
            work();
        }
    }

private:
    std::barrier<>& barrier_;
    u32 warp_;
    Block kept_{};
};

struct ThreadPerWarp {
    template <class Role>
    static void play(Role role) {
        while (role.step() != resident::Step::finished) {
            std::this_thread::yield();
        }
    }

    static void run(const resident::Launch& launch, const AllCiphers& ciphers,
                    resident::BlockSecrets<AllCiphers>& secrets) {
        // As few keys as there are groups, so that the groups replace them all the time.
        const auto play_warp = [&](u32 group, u32 warp, std::barrier<>& barrier) {
            ThreadWarps warps(barrier, warp);
            const resident::Group<ThreadWarps, AllCiphers> own(
                launch, secrets.resources(launch, ciphers, launch.groups, group), group, group,
                secrets.groups[group], secrets.mailboxes[group], warps);
            while (own.step(warps) != resident::Step::finished) {
            }
        };
        std::deque<std::barrier<>> barriers;
        std::vector<std::jthread> warps;
        for (u32 group = 0; group < launch.groups; ++group) {
            barriers.emplace_back(cell_rows);
            for (u32 warp = 0; warp < cell_rows; ++warp) {
                warps.emplace_back(play_warp, group, warp, std::ref(barriers.back()));
            }
        }
        warps.emplace_back(
            [&] { play(resident::Signaller<SoloTeam>(launch, secrets.mailboxes, launch.groups)); });
        play(resident::Dispatcher<SoloTeam>(launch, secrets.tails));
    }
};

TEST(Warps, GiveRightResultsWhenTheyRunAtOnce) {
    constexpr u32 rings = 2;
    HostEngine<ThreadPerWarp, AllCiphers> engine(0, 2);
    Loopback loopback(engine, {rings, 8, rings, 0}, {std::chrono::milliseconds(50)});
    std::vector<std::jthread> senders;
    for (u32 ring = 0; ring < rings; ++ring) {
        senders.emplace_back([&loopback, ring] {
            const auto messages = random_messages(ring, 24, 3 * GPUCRYPT_PAGE);
            auto results = messages;
            loopback.crypt(results, ring);
            for (std::size_t i = 0; i < messages.size(); ++i) {
                EXPECT_TRUE(results[i].data == reference_result(messages[i]))
                    << describe(messages[i]);
            }
        });
    }
}

}  // namespace
}  // namespace gpucrypt::test
