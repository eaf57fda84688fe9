// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/support/random_messages.h"

#include <algorithm>
#include <random>

#include "gpu_worker/support/noise.h"

namespace gpucrypt::test {
namespace {

u32 random_length(std::mt19937_64& random, Op op, u32 longest) {
    const auto edge = static_cast<u32>(512 << random() % 10);
    const u64 choices[] = {
        random() % 80,           512, 4096, edge, edge - 17 + random() % 35, random() % 5000,
        random() % (longest + 1)};
    const u64 length =
        std::clamp<u64>(choices[random() % std::size(choices)], op == Op::ctr ? 1 : 16, longest);
    return op == Op::ctr ? length : length / 16 * 16;
}

std::size_t random_key_bytes(std::mt19937_64& random, CipherId cipher) {
    if (cipher == CipherId::serpent && random() % 2 == 0) {
        return random() % 33;
    }
    return cipher == CipherId::sm4 ? 16 : 16 + 8 * (random() % 3);
}

}  // namespace

std::vector<Message> random_messages(u64 seed, std::size_t count, u32 longest) {
    std::mt19937_64 random(seed);
    std::vector<Message> messages;
    messages.reserve(count);
    while (messages.size() < count) {
        const auto [op, cipher] = Operation::of(1 + random() % (GPUCRYPT_OP_COUNT - 1));
        Bytes key(random_key_bytes(random, cipher) * (is_xts(op) ? 2 : 1));
        fill_with_noise(key, random());
        const u32 length = random_length(random, op, longest);
        const u64 run = length <= 5000 && random() % 4 == 0 ? 1 + random() % 8 : 1;
        for (u64 i = 0; i < run && messages.size() < count; ++i) {
            Message& message = messages.emplace_back(Message{op, key, {}, Bytes(length), cipher});
            fill_with_noise(message.data, random());
            // A counter that ends in ones carries, as far as they reach.
            message.iv.fill(0xff);
            fill_with_noise(std::span(message.iv).first(random() % 17), random());
            message.iv.back() -= random() % 2 * (random() % 64);
        }
    }
    return messages;
}

std::vector<Message> random_sectors(u64 seed, std::size_t count, u32 longest) {
    std::mt19937_64 random(seed);
    std::vector<Message> messages;
    while (messages.size() < count) {
        const auto [op, cipher] = Operation::of(1 + random() % (GPUCRYPT_OP_COUNT - 1));
        Bytes key(random_key_bytes(random, cipher) * (is_xts(op) ? 2 : 1));
        fill_with_noise(key, random());
        const u32 sector = random() % 2 == 0 ? 512 : 512 << random() % 4;
        const Bytes data(sector * (1 + random() % (longest / sector)));
        Message& message = messages.emplace_back(Message{op, key, {}, data, cipher, sector});
        fill_with_noise(message.data, random());
        fill_with_noise(message.iv, random());
    }
    return messages;
}

std::string describe(const Message& message) {
    return fmt::format("{} of {} bytes in sectors of {}, with a key of {} and IV {}",
                       message.operation().name(), message.data.size(), message.sector_bytes,
                       message.key.size(), to_hex(message.iv));
}

}  // namespace gpucrypt::test
