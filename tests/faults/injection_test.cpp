// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Injects one fault at a time into cells of every operation, between the module's sender and an
// engine. GPUCRYPT_FAULTS sets how many of each kind must be caught.
#include <gtest/gtest.h>

#include "tests/faults/engines.h"
#include "tests/support/random_messages.h"
#include "tests/support/references.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

/// One message on its way through a fresh ring. A `victim` is one of its cells.
class Trial {
public:
    static constexpr gpucrypt_geometry geometry{1, 4, 1, 0};

    explicit Trial(Engine& engine) : server_(engine, arena_, {20us}) {}

    void restart() {
        std::ranges::fill(arena_.bytes().first(gpucrypt_layout_of(&geometry).data), 0);
        sender_.emplace(arena_, 0);
        server_.start(geometry);
    }

    void send(const Message& given) {
        message = given;
        input_ = result_ = message.data;
        input_.resize(gpucrypt_round_up(input_.size(), row_bytes));
        result_.resize(input_.size());
        sender_->use_key(message.operation(), message.key);
        sent_ = make_message(std::span(input_).first(message.data.size()), result_.data(),
                             message.iv, message.sector_bytes);
        ASSERT_FALSE(sender_->advance(sent_));
        victim = dice() % count();
    }

    void run() {
        while (server_.step() != forever) {
        }
    }

    /// Returns whether the sender refused a result.
    bool collect() {
        try {
            while (!sender_->advance(sent_)) {
                run();
            }
        } catch (const std::runtime_error&) {
            return true;
        }
        result_.resize(message.data.size());
        escaped += result_ != reference_result(message) ? 1 : 0;
        return false;
    }

    [[nodiscard]] u32 count() const { return sender_->cells.tail - sent_.first; }
    [[nodiscard]] std::span<const u8> input(std::size_t i) const {
        return std::span(input_).subspan(i * GPUCRYPT_PAGE, length(i));
    }
    gpucrypt_order& order(u32 i) {
        return sender_->cells.orders[gpucrypt_cells_place(&sender_->cells, sent_.first + i)];
    }
    std::span<u8> data(u32 i) {
        return {gpucrypt_cells_page(&sender_->cells, sent_.first + i), length(i)};
    }
    void flip_key() {
        flip(std::span(sender_->slot->key).first(message.key.size()));
        sender_->copy_slot();
    }
    std::span<gpucrypt_sums> sums(u32 i) {
        return gpucrypt_cells_receipt(&sender_->cells, sent_.first + i)->sums;
    }

    void flip(std::span<u8> bytes) {
        if (!bytes.empty()) {
            bytes[dice() % bytes.size()] ^= 1U << dice() % 8;
        }
    }
    void flip_in(auto& object) { flip({reinterpret_cast<u8*>(&object), sizeof object}); }

    Message message;
    std::mt19937_64 dice{1};
    u32 victim = 0;
    u64 escaped = 0;

private:
    [[nodiscard]] u32 length(u32 i) const {
        return gpucrypt_message_share(&sent_, i * GPUCRYPT_PAGE);
    }

    Arena arena_{geometry, -1};
    Server server_;
    std::optional<Sender> sender_;
    gpucrypt_message sent_{};
    Bytes input_;
    Bytes result_;
};

class Faults : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() == "cuda" && !cuda_obstacle(0).empty()) {
            GTEST_SKIP() << cuda_obstacle(0);
        }
        faulty = GetParam() == "cuda" ? make_faulty_cuda_engine(0)
                                      : make_faulty_host_engine(GetParam() == "lockstep");
        faulty.inject({});
        trial = std::make_unique<Trial>(*faulty.engine);
        // Short lists, so that those with one key do not crowd out the other operations.
        for (u64 seed = 0; seed < 200; ++seed) {
            std::ranges::move(random_messages(seed, 2, 9000), std::back_inserter(messages));
            std::ranges::move(random_sectors(seed, 2, 9000), std::back_inserter(messages));
        }
    }

    /// `strike` runs the engine, and does its damage. Some does no harm, such as to a table's
    /// entry that nothing reads, so this goes on until enough has been caught.
    void expect_none_to_escape(const std::function<void(Trial&)>& strike) {
        const char* wanted = ::secure_getenv("GPUCRYPT_FAULTS");
        const u64 goal =
            (wanted != nullptr ? std::stoull(wanted) : 200) / (GetParam() == "lockstep" ? 20 : 1);
        u64 injected = 0;
        u64 caught = 0;
        for (; caught < goal && injected < 20 * goal && !HasFailure(); ++injected) {
            trial->restart();
            trial->send(messages[trial->dice() % messages.size()]);
            strike(*trial);
            caught += trial->collect() ? 1 : 0;
            EXPECT_EQ(trial->escaped, 0) << describe(trial->message);
        }
        fmt::print("faults: {} injected {} caught {} escaped {}\n",
                   testing::UnitTest::GetInstance()->current_test_info()->name(), injected, caught,
                   trial->escaped);
        EXPECT_EQ(caught, goal);
    }

    void before_the_engine(const std::function<void(Trial&)>& damage) {
        expect_none_to_escape([&](Trial& t) { damage(t), t.run(); });
    }

    void after_the_engine(const std::function<void(Trial&)>& damage) {
        expect_none_to_escape([&](Trial& t) { t.run(), damage(t); });
    }

    void in_the_engine(Fault::Kind kind) {
        if (kind >= Fault::lane_cipher && faulty.lanes == 1) {
            GTEST_SKIP() << "this engine has one lane";
        }
        expect_none_to_escape([&](Trial& t) {
            faulty.inject(Fault::random(kind, faulty.lanes, t.dice));
            t.run();
            faulty.inject({});
        });
    }

    FaultyEngine faulty;
    std::unique_ptr<Trial> trial;
    std::vector<Message> messages;
};
INSTANTIATE_TEST_SUITE_P(, Faults, testing::Values("emulated", "lockstep", "cuda"),
                         [](const auto& named) { return named.param; });

TEST_P(Faults, InputBit) {
    before_the_engine([](Trial& t) { t.flip(t.data(t.victim)); });
}

TEST_P(Faults, IvBit) {
    before_the_engine([](Trial& t) { t.flip(t.order(t.victim).ivs[0]); });
}

TEST_P(Faults, LengthBit) {
    before_the_engine([](Trial& t) { t.order(t.victim).heading.length ^= 1U << t.dice() % 14; });
}

TEST_P(Faults, OperationBit) {
    before_the_engine([](Trial& t) { t.order(t.victim).heading.op ^= 1U << t.dice() % 4; });
}

TEST_P(Faults, AnyBitOfAnOrder) {
    before_the_engine([](Trial& t) { t.flip_in(t.order(t.victim)); });
}

TEST_P(Faults, KeyBit) {
    before_the_engine([](Trial& t) { t.flip_key(); });
}

TEST_P(Faults, ResultBit) {
    after_the_engine([](Trial& t) { t.flip(t.data(t.victim)); });
}

TEST_P(Faults, WorkSkipped) {
    after_the_engine(
        [](Trial& t) { std::ranges::copy(t.input(t.victim), t.data(t.victim).begin()); });
}

TEST_P(Faults, WorkHalfDone) {
    after_the_engine([](Trial& t) {
        const auto input = t.input(t.victim);
        const auto half = std::ssize(input) / 2;
        std::copy(input.begin() + half, input.end(), t.data(t.victim).begin() + half);
    });
}

TEST_P(Faults, TwoBlocksSwapped) {
    after_the_engine([](Trial& t) {
        const auto data = t.data(t.victim);
        if (const std::size_t blocks = data.size() / block_bytes; blocks > 1) {
            std::ranges::swap_ranges(data.first(block_bytes),
                                     data.subspan((1 + t.dice() % (blocks - 1)) * block_bytes));
        }
    });
}

/// With neither of their sums, with one, or with both.
void exchange_sums(gpucrypt_sums& one, gpucrypt_sums& other, u64 with) {
    if (with > 0) {
        std::swap(one.result, other.result);
    }
    if (with > 1) {
        std::swap(one.input, other.input);
    }
}

TEST_P(Faults, TwoRowsSwapped) {
    after_the_engine([](Trial& t) {
        if (const auto data = t.data(t.victim); data.size() > row_bytes) {
            std::ranges::swap_ranges(data.first(row_bytes), data.subspan(row_bytes));
            exchange_sums(t.sums(t.victim)[0], t.sums(t.victim)[1], t.dice() % 3);
        }
    });
}

/// The earlier message had the same key, IV and length, and another first byte.
TEST_P(Faults, ResultOfAnEarlierCell) {
    expect_none_to_escape([](Trial& t) {
        t.run();
        const Bytes stale(t.data(0).begin(), t.data(0).begin() + row_bytes);
        gpucrypt_sums stale_sums = t.sums(0)[0];
        EXPECT_FALSE(t.collect());
        t.message.data[0] ^= 1;
        t.send(t.message);
        t.run();
        std::ranges::copy(stale, t.data(0).begin());
        exchange_sums(t.sums(0)[0], stale_sums, t.dice() % 3);
    });
}

TEST_P(Faults, StagedKeyBit) { in_the_engine(Fault::staged_key); }
TEST_P(Faults, RoundKeyBit) { in_the_engine(Fault::round_key); }
TEST_P(Faults, TableBit) { in_the_engine(Fault::table); }
TEST_P(Faults, TweakBit) { in_the_engine(Fault::tweak); }
TEST_P(Faults, RoundsSkipped) { in_the_engine(Fault::skipped_rounds); }
TEST_P(Faults, LaneWrongInTheCipher) { in_the_engine(Fault::lane_cipher); }
TEST_P(Faults, LaneWrongInKeyExpansion) { in_the_engine(Fault::lane_key); }

}  // namespace
}  // namespace gpucrypt::test
