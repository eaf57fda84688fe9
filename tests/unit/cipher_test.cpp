// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The bytes that come back through a ring.
#include <future>
#include <numeric>

#include "gpu_worker/selftest/known_answers.h"
#include "tests/support/each_engine.h"
#include "tests/support/vectors.h"

namespace gpucrypt::test {
namespace {

class Cipher : public EachEngine {
protected:
    void expect_to_pass(const std::vector<Vector>& vectors, std::size_t count) const {
        ASSERT_EQ(vectors.size(), count);
        Loopback loopback(*engine, {1, 4, 1, 0});
        // Lanes that take turns are slow, and a cell has much to spare for one block.
        const std::size_t stride = GetParam() == "lockstep" ? 50 : 1;
        for (std::size_t i = 0; i < count; i += stride) {
            Message message = vectors[i].message;
            // The module leaves ciphertext stealing to the CPU.
            if (!is_xts(message.op) || message.data.size() % block_bytes == 0) {
                loopback.crypt({&message, 1});
                ASSERT_EQ(message.data, vectors[i].expected) << describe(vectors[i].message);
            }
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
        messages.push_back({Op::xts_encrypt, key, {4}, Bytes(48, 5), CipherId::serpent});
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

TEST_P(Cipher, MatchesTheReferencesOnMessagesOfAnyLength) {
    Loopback loopback(*engine, {1, 128, 1, 0});
    expect_right_results(loopback, random_messages(1, workload(), GPUCRYPT_MAX_REQUEST));
}

TEST_P(Cipher, MatchesTheReferencesAtEveryRaggedLengthOfCtr) {
    Loopback loopback(*engine, {1, 4, 1, 0});
    std::vector<Message> messages;
    for (u32 length = 1; length <= 560; length += GetParam() == "lockstep" ? 13 : 1) {
        messages.push_back({Op::ctr, Bytes(16, 1), {1, 2, 3}, Bytes(length, length)});
    }
    expect_right_results(loopback, messages);
}

TEST_P(Cipher, WorksThroughTheSmallestRing) {
    Loopback loopback(*engine, {1, 1, 1, 0});
    expect_right_results(loopback, random_messages(3, workload() / 2, 3 * GPUCRYPT_PAGE));
}

TEST_P(Cipher, MatchesTheReferencesOnSectorsOfEverySize) {
    Loopback loopback(*engine, {1, 8, 1, 0});
    expect_right_results(loopback, random_sectors(4, workload() / 2, 40000));
}

/// GPUCRYPT_SOAK_GB makes this the long run.
TEST_P(Cipher, MatchesTheReferencesOnEveryRingAtOnce) {
    const char* wanted = ::secure_getenv("GPUCRYPT_SOAK_GB");
    const u64 goal = wanted != nullptr ? std::stoull(wanted) * 1'000'000'000 : 0;
    const u32 rings = on_gpu() ? 14 : 3;
    Loopback loopback(*engine, {rings, default_ring_depth, rings, 0});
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
