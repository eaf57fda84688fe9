// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The bytes that come back through a ring.
#include <future>
#include <numeric>

#include "gpu_worker/known_answers.h"
#include "tests/support/each_engine.h"
#include "tests/support/vectors.h"

namespace gpucrypt::test {
namespace {

class Cipher : public EachEngine {
protected:
    void expect_to_pass(const std::vector<Vector>& vectors, std::size_t count) const {
        ASSERT_EQ(vectors.size(), count);
        std::vector<Message> messages(count);
        std::ranges::transform(vectors, messages.begin(), &Vector::message);
        Loopback(*engine, {1, 256, 256, 0}).crypt(messages);
        for (std::size_t i = 0; i < count; ++i) {
            ASSERT_EQ(messages[i].data, vectors[i].expected) << describe(vectors[i].message);
        }
    }
};
GPUCRYPT_ON_EACH_ENGINE(Cipher);

TEST_P(Cipher, PassesItsKnownAnswers) { EXPECT_EQ(check_known_answers(*engine), 36); }

TEST_P(Cipher, PassesEveryPublishedVectorOfAes) {
    expect_to_pass(load_vectors("XTS"), 2800);
    expect_to_pass(load_vectors("CBC"), 2138);
    expect_to_pass(load_vectors("ECB"), 2138);
    expect_to_pass(load_vectors("CTR"), 9);
}

TEST_P(Cipher, PassesThePublishedVectorsOfTheOthers) {
    expect_to_pass(load_vectors(CipherId::serpent), 100);
    expect_to_pass(load_vectors(CipherId::twofish), 58);
    expect_to_pass(load_vectors(CipherId::camellia), 1350);
    expect_to_pass(load_vectors(CipherId::sm4), 72);
}

TEST_P(Cipher, TakesEveryLengthOfSerpentsKey) {
    std::vector<Message> messages;
    for (u32 bytes = 0; bytes <= 64; bytes += 2) {
        Bytes key(bytes);
        std::iota(key.begin(), key.end(), bytes);
        messages.push_back({Op::xts_encrypt, key, {4}, Bytes(40, 5), CipherId::serpent});
    }
    Loopback loopback(*engine, {1, 64, 4, 0});
    expect_right_results(loopback, messages);
}

TEST_P(Cipher, TellsCiphersWithOneKeyApart) {
    Bytes key(32);
    std::iota(key.begin(), key.end(), 0);
    std::vector<Message> messages;
    for (u32 i = 0; i < 100; ++i) {
        messages.push_back(
            {Op::xts_encrypt, key, {6}, Bytes(512, i), static_cast<CipherId>(i % cipher_count)});
    }
    Loopback loopback(*engine, {1, 128, 1, 0});
    expect_right_results(loopback, messages);
}

TEST_P(Cipher, MatchesTheReferencesOnMixedBatches) {
    Loopback loopback(*engine, {1, 1024, 64, 0});
    expect_right_results(loopback, random_messages(1, workload(), GPUCRYPT_MAX_REQUEST));
}

TEST_P(Cipher, MatchesTheReferencesOnLoneRequests) {
    Loopback loopback(*engine, {1, 64, 1, 0});
    for (const Message& message : random_messages(2, workload() / 4, 20000)) {
        expect_right_results(loopback, {message});
    }
}

TEST_P(Cipher, MatchesTheReferencesAtEveryRaggedLength) {
    Loopback loopback(*engine, {1, 64, 4, 0});
    for (u32 number = 1; number < GPUCRYPT_OP_COUNT; ++number) {
        const auto [op, cipher] = Operation::of(number);
        if (!valid_length(op, 17)) {
            continue;
        }
        const Bytes key =
            from_hex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
        std::vector<Message> messages;
        for (u32 length = op == Op::ctr ? 1 : 16; length <= (cipher == CipherId::aes ? 560 : 48);
             ++length) {
            messages.push_back({op, key, {1, 2, 3}, Bytes(length, length), cipher});
        }
        expect_right_results(loopback, messages);
    }
}

TEST_P(Cipher, WorksThroughTheSmallestRing) {
    Loopback loopback(*engine, {1, 1, 1, 0});
    expect_right_results(loopback, random_messages(3, workload() / 2, GPUCRYPT_PAGE));
}

TEST_P(Cipher, MatchesTheReferencesInRunsOfSectors) {
    // Small rings cut runs short.
    for (const u32 depth : {2, 8, 1024}) {
        Loopback loopback(*engine, {1, depth, 8, 0});
        const auto sectors = random_sectors(depth, 2 * workload());
        expect_right_results(loopback, sectors);
        EXPECT_LT(loopback.producer(0).ring.tail, sectors.size() / 2);
    }
}

/// GPUCRYPT_SOAK_GB makes this the long run.
TEST_P(Cipher, MatchesTheReferencesOnEveryRingAtOnce) {
    const char* wanted = ::secure_getenv("GPUCRYPT_SOAK_GB");
    const u64 goal = wanted != nullptr ? std::stoull(wanted) * 1'000'000'000 : 0;
    const u32 rings = on_gpu() ? 16 : 3;
    Loopback loopback(*engine, {rings, 1024, GPUCRYPT_MAX_KEY_SLOTS, 0});
    std::atomic<u64> seed = 100;
    std::atomic<u64> bytes = 0;
    std::atomic<u64> requests = 0;
    // Making a batch costs more than running it, so the long run repeats each.
    const std::size_t count = goal != 0 ? 10000 : workload() / 3;
    const int repeats = goal != 0 ? 16 : 1;
    const auto produce = [&](u32 ring) {
        std::vector<Message> results;
        do {
            const auto messages = random_messages(seed++, count, GPUCRYPT_MAX_REQUEST);
            std::vector<Bytes> expected(count);
            std::ranges::transform(messages, expected.begin(), [&](const Message& message) {
                return reference_result(message);
            });
            for (int i = 0; i < repeats && (i == 0 || bytes < goal); ++i) {
                results = messages;
                loopback.crypt(results, ring);
                ASSERT_TRUE(std::ranges::equal(results, expected, {}, &Message::data)) << ring;
                bytes += std::transform_reduce(expected.begin(), expected.end(), u64{0},
                                               std::plus(), std::mem_fn(&Bytes::size));
                requests += count;
            }
            if (ring == 0 && goal != 0) {
                fmt::print(stderr, "{} GB\n", bytes / 1'000'000'000);
            }
        } while (bytes < goal && !HasFailure());
    };
    std::vector<std::future<void>> producers;
    for (u32 ring = 0; ring < rings; ++ring) {
        producers.push_back(std::async(std::launch::async, produce, ring));
    }
    std::ranges::for_each(producers, &std::future<void>::get);
    fmt::print("checked {} bytes in {} requests\n", bytes.load(), requests.load());
}

}  // namespace
}  // namespace gpucrypt::test
