// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/arena/arena.h"

#include <gmock/gmock.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#include <fstream>

#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

namespace fs = std::filesystem;

// No two of these share a CPU's cache line.
static_assert(sizeof(gpucrypt_order) == 192 && sizeof(gpucrypt_receipt) == 192 &&
              sizeof(gpucrypt_control) == 384 && sizeof(gpucrypt_key_slot) == 128);

TEST(Geometry, ShrinksWhatWasNotAskedForToFitTheBudget) {
    EXPECT_EQ(complete_geometry({}, 16, 1 << 30).ring_count, 16);
    EXPECT_EQ(complete_geometry({}, 16, 3 << 19).ring_count, 7);
    EXPECT_EQ(complete_geometry({8, 2048, 0, 0}, 16, 1 << 20).ring_depth, 2048);
    EXPECT_THROW(complete_geometry({0, 3, 0, 0}, 1, 1 << 30), std::runtime_error);
}

TEST(Arena, PrefersTheNodeThatItIsGiven) {
    for (const int node : {-1, 0}) {
        const Arena arena({1, 4, 1, 0}, node);
        std::array<u64, 16> nodes{};
        int mode = -1;
        if (::syscall(SYS_get_mempolicy, &mode, nodes.data(), 64 * nodes.size(),
                      &arena.bytes().back(), MPOL_F_ADDR) != 0) {
            GTEST_SKIP() << "no NUMA policies here: " << describe_errno();
        }
        EXPECT_EQ(mode, node < 0 ? MPOL_DEFAULT : MPOL_PREFERRED);
        EXPECT_EQ(nodes[0], node < 0 ? 0 : 1);
    }
}

class GuestArena : public testing::Test {
protected:
    ~GuestArena() override { fs::remove(path); }

    void write(const std::string& content, fs::perms mode = fs::perms{0600}) {
        std::ofstream(path) << content;
        fs::permissions(path, mode);
    }

    Arena kept() {
        Arena arena = Arena::in_file(path, {}, -1);
        arena.keep_file();
        return arena;
    }

    void expect_refusal(const char* cause) {
        EXPECT_THAT([&] { Arena::in_file(path, {}, -1); },
                    testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(cause)));
    }

    fs::path path = fmt::format("/dev/shm/gpucrypt-test-{}", ::getpid());
};

TEST_F(GuestArena, IsCreatedPrivateWithASizeThatPciTakes) {
    EXPECT_EQ(kept().geometry().ring_count, 32);
    EXPECT_EQ(fs::file_size(path), 32 << 20);
    EXPECT_EQ(fs::status(path).permissions(), fs::perms{0600});
}

TEST_F(GuestArena, KeepsItsDataForAGuestThatStillUsesIt) {
    kept().bytes()[1 << 20] = 42;
    EXPECT_EQ(Arena::in_file(path, {}, -1).bytes()[1 << 20], 42);
}

TEST_F(GuestArena, IsLeftAsItWasFoundByAStartThatFails) {
    Arena::in_file(path, {}, -1);
    EXPECT_FALSE(fs::exists(path));
    write("");
    Arena::in_file(path, {}, -1);
    EXPECT_EQ(fs::file_size(path), 0);
    kept();
    Arena::in_file(path, {}, -1);
    EXPECT_EQ(fs::file_size(path), 32 << 20);
}

TEST_F(GuestArena, ServesOneWorker) {
    const Arena first = Arena::in_file(path, {}, -1);
    expect_refusal("another worker");
}

TEST_F(GuestArena, MustBePrivate) {
    write("", fs::perms{0644});
    expect_refusal("chmod o=");
}

TEST_F(GuestArena, MustBeLargeEnough) {
    write("small");
    expect_refusal("at least");
}

TEST_F(GuestArena, IsNeverMadeOfSomeoneElsesData) {
    const std::string content(1 << 20, 'x');
    write(content);
    expect_refusal("something other than an arena");
    EXPECT_TRUE(read_text(path) == content);
}

}  // namespace
}  // namespace gpucrypt
