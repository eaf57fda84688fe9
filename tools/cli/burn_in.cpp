// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/burn_in.h"

#include <future>
#include <random>

#include "benchmarks/noise.h"
#include "gpu_worker/known_answers.h"

namespace gpucrypt::cli {
namespace {

/// For each operation: sectors that share a key, pages, and a long request with a ragged end.
std::vector<Message> mixed_messages(u32 repeats) {
    std::mt19937_64 random(std::random_device{}());
    std::vector<Message> messages;
    for (u32 number = GPUCRYPT_OP_COPY + 1; number < GPUCRYPT_OP_COUNT; ++number) {
        const Operation operation = Operation::of(number);
        Bytes key(longest_key(operation));
        bench::fill_with_noise(key, random());
        const u32 longest = 2048 * repeats + (valid_length(operation.op, 17) ? 5 : 0);
        for (u32 i = 0; i <= 2 * repeats; ++i) {
            const u32 length = i == 0 ? longest : i <= repeats ? 512 : 4096;
            Message message{operation.op, key, {}, Bytes(length), operation.cipher};
            bench::fill_with_noise(message.iv, random());
            bench::fill_with_noise(message.data, random());
            messages.push_back(message);
        }
    }
    return messages;
}

}  // namespace

void time_reset(Engine& engine) {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    {
        const Arena arena({1, 256, 16, 0}, -1);
        Server server(engine, arena, {});
        const auto started = Clock::now();
        server.forget();
        const Milliseconds erased = Clock::now() - started;
        server.prepare();
        fmt::print("engine: a reset erases in {:.0f} ms, and ends after {:.0f} ms\n",
                   erased.count(), Milliseconds(Clock::now() - started).count());
    }
    check_known_answers(engine);
}

void burn_in(Engine& engine, double seconds) {
    constexpr u32 slots_per_ring = 16;
    const bool emulated = engine.info().name == "emulated";
    const std::vector<Message> messages = mixed_messages(emulated ? 2 : 32);
    std::vector<Message> expected = messages;
    Loopback(*make_emulated_engine(), {1, 256, slots_per_ring, 0}).crypt(expected);

    // As many rings as it takes, so that its multiprocessors are tested and not only a few.
    const u32 rings = emulated ? 1 : engine.info().max_rings;
    Loopback loopback(engine, {rings, 256, rings * slots_per_ring, 0});
    const auto end = Clock::now() + std::chrono::duration<double>(seconds);
    const auto feed = [&](u32 ring) {
        u64 count = 0;
        for (std::vector<Message> results; count == 0 || Clock::now() < end;
             count += results.size()) {
            results = messages;
            loopback.crypt(results, ring);
            if (!std::ranges::equal(results, expected, {}, &Message::data, &Message::data)) {
                throw Distrusted("a result differs from the CPU's: do not use this engine");
            }
        }
        return count;
    };
    std::vector<std::future<u64>> feeders;
    for (u32 ring = 0; ring < rings; ++ring) {
        feeders.push_back(std::async(std::launch::async, feed, ring));
    }
    u64 count = 0;
    for (auto& feeder : feeders) {
        count += feeder.get();
    }
    fmt::print("{}: passed {} requests in {} s\n", engine.info().uuid, count, seconds);
}

}  // namespace gpucrypt::cli
