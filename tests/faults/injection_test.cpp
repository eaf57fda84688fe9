// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Injects one fault at a time into requests of every operation, lone, in batches and in runs,
// between the module's producer and an engine. GPUCRYPT_FAULTS sets how many of each kind must be
// caught.
#include <gtest/gtest.h>

#include "tests/faults/engines.h"
#include "tests/support/random_messages.h"
#include "tests/support/references.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

/// A few requests on their way through a fresh ring. They are numbered by their descriptors.
class Trial {
public:
    struct Item : gpucrypt_transfer {
        const Message* message;
        const Bytes* expected;
        gpucrypt_order order;
    };

    static constexpr gpucrypt_geometry geometry{1, 64, 8, 0};

    explicit Trial(Engine& engine) : server_(engine, arena_, {20us}) {}

    void restart() {
        std::ranges::fill(arena_.bytes().first(layout_.data), 0);
        slots_ = {};
        producer_ = {};
        producer_.scratch = scratch_.data();
        gpucrypt_ring_init(&ring, arena_.bytes().data(), &geometry, 0, slots_.data());
        server_.start(geometry);
    }

    void send(std::span<const Message> messages, const Bytes* expected) {
        first_ = ring.tail;
        items_.assign(messages.size(), {});
        for (u32 i = 0; i < messages.size(); ++i) {
            const Message& message = messages[i];
            const bool same = i != 0 && message.key == messages[i - 1].key &&
                              message.operation() == messages[i - 1].operation();
            gpucrypt_order order = same ? items_[i - 1].order : load_key(i, message.key);
            order.descriptor.op = message.operation().number();
            const void* kin = same ? items_[i - 1].kin : has_runs(message.op) ? &message : nullptr;
            items_[i] = {make_transfer(message.data.size(), message.iv, kin), &message,
                         &expected[i], order};
            gpucrypt_transfers_add(&producer_.waiting, &items_[i]);
        }
        ASSERT_EQ(gpucrypt_producer_send(&producer_, &hooks(), this), messages.size());
        leaders_.clear();
        for (u32 i = 0; i < count(); ++i) {
            leaders_.push_back(static_cast<Item*>(ring.slots[descriptor(i).tag].transfers.first));
        }
        victim = dice() % count();
    }

    void run() {
        // A lone request's descriptor is read from its preview.
        if (count() == 1) {
            gpucrypt_ring_preview(&ring, &descriptor(0));
        }
        while (server_.step() != forever) {
        }
    }

    /// Returns whether the producer refused a result.
    bool collect() {
        const int count = gpucrypt_producer_collect(&producer_, &hooks(), this);
        EXPECT_TRUE(count < 0 || count == std::ssize(items_));
        return count < 0;
    }

    [[nodiscard]] u32 count() const { return ring.tail - first_; }
    [[nodiscard]] const Message& message(u32 i) const { return *leaders_[i]->message; }
    [[nodiscard]] Bytes input(u32 i) const {
        Bytes all;
        for (const gpucrypt_transfer* at = leaders_[i]; at != nullptr; at = at->next) {
            std::ranges::copy(static_cast<const Item*>(at)->message->data, std::back_inserter(all));
        }
        return all;
    }
    gpucrypt_descriptor& descriptor(u32 i) { return ring.descriptors[first_ + i]; }
    std::span<u8> data(u32 i) {
        return arena_.bytes().subspan(descriptor(i).dst, descriptor(i).length);
    }
    std::span<u8> ivs(u32 i) {
        gpucrypt_descriptor& sent = descriptor(i);
        return sent.sector_shift == 0
                   ? std::span<u8>(sent.iv)
                   : arena_.bytes()
                         .subspan(sent.src, source_bytes(sent.length, sent.sector_shift))
                         .subspan(sent.length);
    }
    std::span<u8> key(u32 i) {
        return std::span(key_slot(descriptor(i).key_slot).key).first(descriptor(i).key_bytes);
    }
    gpucrypt_sums& sums(u32 i) {
        u32 position = first_;
        while (static_cast<u32>(ring.completions[position]) != descriptor(i).cookie) {
            ++position;
        }
        return ring.sums[position];
    }

    void flip(std::span<u8> bytes) {
        if (!bytes.empty()) {
            bytes[dice() % bytes.size()] ^= 1U << dice() % 8;
        }
    }
    void flip_in(auto& object) { flip({reinterpret_cast<u8*>(&object), sizeof object}); }

    gpucrypt_ring& ring = producer_.ring;
    std::mt19937_64 dice{1};
    u32 victim = 0;
    u64 escaped = 0;
    bool flips_after_check = false;

private:
    gpucrypt_key_slot& key_slot(u32 slot) {
        return reinterpret_cast<gpucrypt_key_slot*>(&arena_.bytes()[layout_.keys])[slot];
    }

    gpucrypt_order load_key(u32 slot, const Bytes& bytes) {
        gpucrypt_order order{{}, gpucrypt_key_sum(bytes.data(), bytes.size())};
        order.descriptor.key_bytes = bytes.size();
        order.descriptor.key_slot = slot;
        order.descriptor.key_generation = key_slot(slot).generation = ++generations_;
        std::ranges::copy(bytes, key_slot(slot).key);
        return order;
    }

    void deliver(const Item& item, const u8* result) {
        if (flips_after_check) {
            const auto* leader =
                std::ranges::upper_bound(leaders_.data(), leaders_.data() + count(), &item) - 1;
            flip(data(leader - leaders_.data()));
        }
        escaped += std::equal(result, result + item.length, item.expected->begin()) ? 0 : 1;
    }

    static const gpucrypt_hooks& hooks() {
        static constexpr gpucrypt_hooks all = {
            [](void* /*owner*/, gpucrypt_transfer* transfer, gpucrypt_order* order) {
                *order = static_cast<Item*>(transfer)->order;
                return true;
            },
            [](void* /*owner*/, gpucrypt_transfer* transfer, u8* /*scratch*/) {
                return static_cast<Item*>(transfer)->message->data.data();
            },
            [](void* owner, gpucrypt_transfer* transfer, const u8* result) {
                static_cast<Trial*>(owner)->deliver(*static_cast<Item*>(transfer), result);
            },
            false};
        return all;
    }

    const gpucrypt_layout layout_ = gpucrypt_layout_of(&geometry);
    Arena arena_{geometry, -1};
    Server server_;
    Bytes scratch_ = Bytes(gpucrypt_scratch_bytes(geometry.ring_depth));
    std::array<gpucrypt_slot, geometry.ring_depth> slots_{};
    gpucrypt_producer producer_{};
    std::vector<Item> items_;
    std::vector<const Item*> leaders_;
    u32 first_ = 0;
    u32 generations_ = 0;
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
            std::ranges::move(random_messages(seed, 6, 9000), std::back_inserter(messages));
            std::ranges::move(random_sectors(seed, 4), std::back_inserter(messages));
        }
        std::ranges::transform(messages, std::back_inserter(expected),
                               [](const Message& message) { return reference_result(message); });
    }

    void send_some() {
        const std::size_t count = trial->dice() % 2 == 0 ? 1 : 2 + trial->dice() % 5;
        const std::size_t first = trial->dice() % (messages.size() - count);
        trial->send(std::span(messages).subspan(first, count), &expected[first]);
    }

    /// `strike` runs the engine, and does its damage. Some does no harm, such as to a table's
    /// entry that nothing reads, so this goes on until enough has been caught.
    void expect_none_to_escape(const std::function<void(Trial&)>& strike) {
        const char* wanted = ::secure_getenv("GPUCRYPT_FAULTS");
        const u64 goal =
            (wanted != nullptr ? std::stoull(wanted) : 200) / (GetParam() == "lockstep" ? 10 : 1);
        u64 injected = 0;
        u64 caught = 0;
        for (; caught < goal && injected < 20 * goal && !HasFailure(); ++injected) {
            trial->restart();
            send_some();
            strike(*trial);
            caught += trial->collect() ? 1 : 0;
            EXPECT_EQ(trial->escaped, 0) << describe(trial->message(trial->victim));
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
    std::vector<Bytes> expected;
};
INSTANTIATE_TEST_SUITE_P(, Faults, testing::Values("emulated", "lockstep", "cuda"),
                         [](const auto& named) { return named.param; });

TEST_P(Faults, InputBit) {
    before_the_engine([](Trial& t) { t.flip(t.data(t.victim)); });
}

TEST_P(Faults, IvBit) {
    before_the_engine([](Trial& t) { t.flip(t.ivs(t.victim)); });
}

TEST_P(Faults, LengthBit) {
    before_the_engine([](Trial& t) { t.descriptor(t.victim).length ^= 1U << t.dice() % 14; });
}

TEST_P(Faults, OperationBit) {
    before_the_engine([](Trial& t) { t.descriptor(t.victim).op ^= 1U << t.dice() % 4; });
}

TEST_P(Faults, AnyBitOfADescriptor) {
    before_the_engine([](Trial& t) { t.flip_in(t.descriptor(t.victim)); });
}

TEST_P(Faults, KeyBit) {
    before_the_engine([](Trial& t) { t.flip(t.key(t.victim)); });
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
        const Bytes input = t.input(t.victim);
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
TEST_P(Faults, TwoResultsSwapped) {
    after_the_engine([](Trial& t) {
        const u32 other = (t.victim + 1) % t.count();
        if (other == t.victim) {
            return;
        }
        std::ranges::swap_ranges(t.data(t.victim), t.data(other));
        const u64 with = t.dice() % 3;
        if (with > 0) {
            std::swap(t.sums(t.victim).result, t.sums(other).result);
        }
        if (with > 1) {
            std::swap(t.sums(t.victim).input, t.sums(other).input);
        }
    });
}

/// The earlier request had the same pages, key, IV and length, and other data.
TEST_P(Faults, ResultOfAnEarlierLap) {
    expect_none_to_escape([](Trial& t) {
        static Message later;
        static Bytes right;
        t.run();
        later = t.message(0);
        const Bytes stale(t.data(0).begin(), t.data(0).begin() + std::ssize(later.data));
        const gpucrypt_sums stale_sums = t.sums(0);
        EXPECT_FALSE(t.collect());
        t.flip(later.data);
        right = reference_result(later);
        t.send({&later, 1}, &right);
        t.run();
        std::ranges::copy(stale, t.data(0).begin());
        const u64 with = t.dice() % 3;
        t.sums(0) = {with > 1 ? stale_sums.input : t.sums(0).input,
                     with > 0 ? stale_sums.result : t.sums(0).result};
    });
}

TEST_P(Faults, KeyBitOnTheLink) { in_the_engine(Fault::key_on_link); }
TEST_P(Faults, RoundKeyBit) { in_the_engine(Fault::round_key); }
TEST_P(Faults, TableBit) { in_the_engine(Fault::table); }
TEST_P(Faults, TweakBit) { in_the_engine(Fault::tweak); }
TEST_P(Faults, RoundsSkipped) { in_the_engine(Fault::skipped_rounds); }
TEST_P(Faults, LaneWrongInTheCipher) { in_the_engine(Fault::lane_cipher); }
TEST_P(Faults, LaneWrongInTweaks) { in_the_engine(Fault::lane_tweak); }
TEST_P(Faults, LaneWrongInKeyExpansion) { in_the_engine(Fault::lane_key); }

TEST_P(Faults, AResultThatChangesAfterItsCheckIsDeliveredAsItWas) {
    trial->flips_after_check = true;
    for (int i = 0; i < 20; ++i) {
        trial->restart();
        send_some();
        trial->run();
        ASSERT_FALSE(trial->collect());
        ASSERT_EQ(trial->escaped, 0);
    }
}

TEST_P(Faults, NoSumOutlastsItsRequest) {
    trial->restart();
    send_some();
    trial->run();
    EXPECT_NE(trial->sums(0).input, 0);
    ASSERT_FALSE(trial->collect());
    for (u32 i = 0; i < Trial::geometry.ring_depth; ++i) {
        const gpucrypt_slot& slot = trial->ring.slots[i];
        EXPECT_EQ(trial->ring.sums[i].input | trial->ring.sums[i].result | slot.seed |
                      slot.sums.input | slot.sums.result,
                  0);
    }
}

}  // namespace
}  // namespace gpucrypt::test
