// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/measure/burn_in.h"

#include <future>
#include <random>

#include "gpu_worker/selftest/known_answers.h"
#include "gpu_worker/support/noise.h"
#include "tools/cli/measure/transport.h"

namespace gpucrypt::cli {
namespace {

/// For each operation: small sectors, large ones, and a request that ends in part of a row.
std::vector<Message> mixed_messages(u32 cells) {
    std::mt19937_64 random(std::random_device{}());
    std::vector<Message> messages;
    for (u32 number = GPUCRYPT_OP_COPY + 1; number < GPUCRYPT_OP_COUNT; ++number) {
        const Operation operation = Operation::of(number);
        Bytes key(longest_key(operation));
        fill_with_noise(key, random());
        for (const u32 sector_bytes : {GPUCRYPT_ROW, GPUCRYPT_PAGE, 0U}) {
            const u32 length = sector_bytes != 0 ? cells * GPUCRYPT_PAGE : GPUCRYPT_PAGE + 48;
            Message message{operation.op, key, {}, Bytes(length), operation.cipher, sector_bytes};
            fill_with_noise(message.iv, random());
            fill_with_noise(message.data, random());
            messages.push_back(message);
        }
    }
    return messages;
}

}  // namespace

void time_reset(Engine& engine) {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    {
        const Arena arena({1, default_ring_depth, 1, 0}, -1);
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

void time_transport(Engine& engine) {
    std::vector<Operation> operations = {Op::copy, Op::xts_decrypt};
    for (const CipherId cipher : other_ciphers) {
        operations.emplace_back(Op::xts_decrypt, cipher);
    }
    const auto results = measure_transport(engine, operations, default_threads(), 0.05);
    for (std::size_t i = 0; i < results.size(); ++i) {
        fmt::print("engine: with {}, a cell is back in {:.1f} us, and the rate is {:.3g} GB/s\n",
                   i == 0 ? "no cipher" : name_of(operations[i].cipher), results[i].round_trip_us,
                   results[i].gbps);
    }
}

void burn_in(Engine& engine, double seconds) {
    const bool emulated = engine.info().name == "emulated";
    const std::vector<Message> messages = mixed_messages(emulated ? 2 : 64);
    std::vector<Message> expected = messages;
    Loopback(*make_emulated_engine(), {1, default_ring_depth, 1, 0}).crypt(expected);

    // A ring's cells go to every multiprocessor in turn.
    const u32 rings = emulated ? 1 : default_threads();
    Loopback loopback(engine, {rings, default_ring_depth, rings, 0});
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
