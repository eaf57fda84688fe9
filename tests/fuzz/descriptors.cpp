// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Whatever a guest puts in a ring, the engine stays inside the arena's data.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

#include "crypto_provider/core/ring.h"
#include "gpu_worker/resident/on_host.h"

namespace gpucrypt::resident {
namespace {

constexpr gpucrypt_geometry geometry{1, 4, 2, 0};

/// Most are nearly valid, since raw noise seldom gets past the first check.
gpucrypt_descriptor next_descriptor(FuzzedDataProvider& input, const gpucrypt_layout& layout) {
    gpucrypt_descriptor descriptor{};
    if (input.ConsumeIntegral<u8>() > 224) {
        input.ConsumeData(&descriptor, sizeof descriptor);
        return descriptor;
    }
    const auto place = [&] {
        return 16 * input.ConsumeIntegralInRange(layout.data / 16 - 2, layout.size / 16 + 2);
    };
    descriptor.op = input.ConsumeIntegralInRange<u8>(0, GPUCRYPT_OP_COUNT);
    descriptor.key_bytes = input.ConsumeBool() ? 8 * input.ConsumeIntegralInRange<u8>(0, 9)
                                               : input.ConsumeIntegral<u8>();
    descriptor.key_slot = input.ConsumeIntegralInRange<u16>(0, geometry.key_slots);
    descriptor.key_generation = input.ConsumeIntegralInRange(0, 2);
    descriptor.length = input.ConsumeIntegralInRange<u32>(0, layout.size - layout.data + 32);
    descriptor.src = place();
    descriptor.dst = input.ConsumeBool() ? place() : descriptor.src;
    return descriptor;
}

void fuzz(FuzzedDataProvider input) {
    static const auto ciphers = [] {
        CompactPolicy::Ciphers filled{};
        filled.fill(0, 1);
        return filled;
    }();
    static HostBlock<SoloTeam, CompactPolicy> block;
    const gpucrypt_layout layout = gpucrypt_layout_of(&geometry);
    // On the heap, where AddressSanitizer guards both ends.
    std::vector<u8> arena(layout.size);
    std::vector<Request> backlog(geometry.ring_depth);
    Progress progress{};
    GridState grid{};
    Launch launch{arena.data(), geometry, layout, &progress, backlog.data(), &grid, 0, 0, 0, 0};
    reinterpret_cast<gpucrypt_key_slot*>(&arena[layout.keys])[1].generation = 1;

    const RingView ring{launch, 0};
    for (u32 position = 0; input.remaining_bytes() != 0 && position < 16; ++position) {
        const gpucrypt_descriptor descriptor = next_descriptor(input, layout);
        std::memcpy(&arena[ring.descriptor(position) - arena.data()], &descriptor,
                    sizeof descriptor);
        ring.tail() = input.ConsumeBool() ? input.ConsumeIntegral<u32>() : position + 1;
        if (input.ConsumeBool()) {
            gpucrypt_ring producer{};
            producer.front = reinterpret_cast<gpucrypt_ring_front*>(ring.front());
            producer.tail = ring.tail();
            const gpucrypt_descriptor preview = next_descriptor(input, layout);
            gpucrypt_ring_preview(&producer, &preview);
        }

        const std::vector<u8> before(arena.data(), ring.start() + layout.completions);
        ++launch.number;
        run_on_host<SoloTeam>(launch, ciphers, std::span(&block, 1));
        if (!std::equal(before.begin(), before.end(), arena.begin())) {
            std::abort();
        }
    }
}

}  // namespace
}  // namespace gpucrypt::resident

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    gpucrypt::resident::fuzz({data, size});
    return 0;
}
