// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The bytes that come back through a ring.
#include <future>
#include <numeric>

#include "gpu_worker/known_answers.h"
#include "tests/support/each_engine.h"
#include "tests/support/vectors.h"

namespace gpucrypt::test {
namespace {

class Cipher : public EachEngine {};
GPUCRYPT_ON_EACH_ENGINE(Cipher);

TEST_P(Cipher, PassesItsKnownAnswers) { EXPECT_EQ(check_known_answers(*engine), 22); }

TEST_P(Cipher, PassesEveryPublishedVector) {
    Loopback loopback(*engine, {1, 256, 256, 0});
    for (const auto& [mode, count] :
         {std::pair("XTS", 2800), {"CBC", 2138}, {"ECB", 2138}, {"CTR", 9}}) {
        const auto vectors = load_vectors(mode);
        ASSERT_EQ(vectors.size(), count) << mode;
        std::vector<Message> messages;
        messages.reserve(vectors.size());
        for (const Vector& vector : vectors) {
            messages.push_back(vector.message);
        }
        loopback.crypt(messages);
        for (std::size_t i = 0; i < vectors.size(); ++i) {
            ASSERT_EQ(messages[i].data, vectors[i].expected) << describe(vectors[i].message);
        }
    }
}

TEST_P(Cipher, MatchesOpenSslOnMixedBatches) {
    Loopback loopback(*engine, {1, 1024, 64, 0});
    expect_openssls_results(loopback, random_messages(1, workload(), GPUCRYPT_MAX_REQUEST));
}

TEST_P(Cipher, MatchesOpenSslOnLoneRequests) {
    Loopback loopback(*engine, {1, 64, 1, 0});
    for (const Message& message : random_messages(2, workload() / 4, 20000)) {
        expect_openssls_results(loopback, {message});
    }
}

TEST_P(Cipher, MatchesOpenSslAtEveryRaggedLength) {
    Loopback loopback(*engine, {1, 64, 4, 0});
    for (const Op op : {Op::xts_encrypt, Op::xts_decrypt, Op::ctr}) {
        const Bytes key =
            from_hex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
        std::vector<Message> messages;
        for (u32 length = op == Op::ctr ? 1 : 16; length <= 560; ++length) {
            messages.push_back({op, key, {1, 2, 3}, Bytes(length, length)});
        }
        expect_openssls_results(loopback, messages);
    }
}

TEST_P(Cipher, WorksThroughTheSmallestRing) {
    Loopback loopback(*engine, {1, 1, 1, 0});
    expect_openssls_results(loopback, random_messages(3, workload() / 2, GPUCRYPT_PAGE));
}

/// GPUCRYPT_SOAK_GB makes this the long run.
TEST_P(Cipher, MatchesOpenSslOnEveryRingAtOnce) {
    const char* wanted = ::secure_getenv("GPUCRYPT_SOAK_GB");
    const u64 goal = wanted != nullptr ? std::stoull(wanted) * 1'000'000'000 : 0;
    const u32 rings = on_gpu() ? most_useful_rings : 3;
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
                return openssl.result_of(message);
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
