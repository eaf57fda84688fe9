// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Launches the resident kernel once for each cipher, mode, direction and sector size, with keys,
// IVs and data that would give a plain lookup table very different bank conflicts.
// tests/test_gpu_tools.py runs it under NVIDIA's tools.
#include "gpu_worker/selftest/loopback.h"
#include "gpu_worker/support/noise.h"

namespace gpucrypt {
namespace {

/// Each cell gets a block to itself, so which group expands a key is no race.
constexpr gpucrypt_geometry geometry{1, 4, 1, 0};

/// With seed 0 everything is zero, so that in ECB and CBC every lane looks up the same entry.
Bytes filled(std::size_t size, u32 seed) {
    Bytes bytes(size);
    if (seed != 0) {
        fill_with_noise(bytes, seed + size);
    }
    return bytes;
}

/// The cells are there before the launch, so it does them all.
void launch(Server& server, Sender& sender, Operation operation, u32 sector_bytes, u32 seed) {
    const Bytes input = filled(std::size_t{2} * GPUCRYPT_PAGE, seed);
    Bytes result(input.size());
    Iv iv;
    std::ranges::copy(filled(iv.size(), seed), iv.begin());
    sender.use_key(operation, filled(longest_key(operation), seed));
    gpucrypt_message message = make_message(input, result.data(), iv, sector_bytes);
    sender.advance(message);
    server.step();
    if (!sender.advance(message)) {
        fail("one launch did not finish {}", operation.name());
    }
    fmt::print("launch {}/{} {}\n", operation.name(), sector_bytes, seed);
}

}  // namespace
}  // namespace gpucrypt

int main() try {
    using namespace gpucrypt;
    const auto engine = make_cuda_engine({});
    const Arena arena(geometry, -1);
    Sender sender(arena, 0);
    Server server(*engine, arena, {.idle = {}, .gives_way = false});
    server.start(geometry);
    for (u32 op = 1; op < GPUCRYPT_OP_COUNT; ++op) {
        for (const u32 sector_bytes : {512, 4096}) {
            for (u32 seed = 0; seed < 3; ++seed) {
                launch(server, sender, Operation::of(op), sector_bytes, seed);
            }
        }
    }
} catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
