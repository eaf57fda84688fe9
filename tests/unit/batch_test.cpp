// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The CUDA library by itself, on device memory.
#include "ctr_xts_kernels/batch.h"

#include <gtest/gtest.h>

#include "tests/support/random_messages.h"
#include "tests/support/references.h"

namespace gpucrypt::test {
namespace {

class Batch : public testing::TestWithParam<bool> {
protected:
    void SetUp() override {
        if (!cuda_obstacle(0).empty()) {
            GTEST_SKIP() << cuda_obstacle(0);
        }
    }
};
INSTANTIATE_TEST_SUITE_P(, Batch, testing::Bool(),
                         [](const auto& named) { return named.param ? "cuda_compact" : "cuda"; });

/// Appends at an aligned offset, after filler that must survive.
std::size_t append(Bytes& image, const Bytes& bytes) {
    const std::size_t offset = image.size() / 16 * 16 + 32;
    image.resize(offset, 0xa5);
    image.insert(image.end(), bytes.begin(), bytes.end());
    return offset;
}

TEST_P(Batch, MatchesTheReferencesInPlaceAndOutOfIt) {
    struct Places {
        std::size_t key, src, dst;
    };
    const auto messages = random_messages(1, 3000, max_length);
    Bytes image;
    std::vector<Places> places;
    for (std::size_t i = 0; i < messages.size(); ++i) {
        const bool same_key = i != 0 && messages[i].key == messages[i - 1].key;
        const std::size_t key = same_key ? places.back().key : append(image, messages[i].key);
        const std::size_t src = append(image, messages[i].data);
        places.push_back({key, src, i % 2 == 0 ? src : append(image, messages[i].data)});
    }
    const auto device = cuda::upload<u8>(image);
    std::vector<Job> jobs;
    for (std::size_t i = 0; i < messages.size(); ++i) {
        const Message& message = messages[i];
        jobs.push_back({&device[places[i].src], &device[places[i].dst],
                        std::bit_cast<Block>(message.iv), &device[places[i].key],
                        static_cast<u32>(message.data.size()), message.op,
                        static_cast<u8>(message.key.size()), message.cipher});
        std::ranges::copy(reference_result(message), &image[places[i].dst]);
    }

    const gpucrypt::Batch batch(jobs, GetParam());
    batch.launch();
    Bytes result(image.size());
    cuda::check(cudaMemcpy(result.data(), device.get(), result.size(), cudaMemcpyDeviceToHost),
                "copy");
    EXPECT_EQ(std::ranges::mismatch(result, image).in1 - result.begin(), result.size());

    std::vector<Sums> sums(jobs.size());
    cuda::check(cudaMemcpy(sums.data(), batch.sums().data(), batch.sums().size_bytes(),
                           cudaMemcpyDeviceToHost),
                "copy");
    for (std::size_t i = 0; i < messages.size(); ++i) {
        const auto& [op, key, iv, data, cipher] = messages[i];
        const u64 seed =
            gpucrypt_seed(gpucrypt_key_sum(key.data(), key.size()), operation_number(op, cipher));
        ASSERT_EQ(sums[i].input, gpucrypt_sum(seed, data.data(), data.size())) << i;
        ASSERT_EQ(sums[i].result, gpucrypt_sum(seed, &result[places[i].dst], data.size())) << i;
    }
}

TEST_P(Batch, RefusesBadJobs) {
    const auto memory = cuda::device_array<u8>(4096);
    const Job good{memory.get(), &memory[1024], {}, &memory[2048], 512, Op::cbc_decrypt, 16};
    std::array<Job, 5> bad{good, good, good, good, good};
    bad[0].length = 500;
    bad[1].key_bytes = 20;
    bad[2].dst = &memory[16];
    bad[3].src = &memory[1];
    bad[4].cipher = CipherId::serpent;
    EXPECT_NO_THROW(gpucrypt::Batch({&good, 1}, GetParam()));
    for (const Job& job : bad) {
        EXPECT_THROW(gpucrypt::Batch({&job, 1}, GetParam()), std::invalid_argument);
    }
}

}  // namespace
}  // namespace gpucrypt::test
