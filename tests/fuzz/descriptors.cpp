// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Whatever a guest puts in a ring, our engine and a third party's stay inside the arena's data.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

#include "crypto_provider/shared/ring.h"
#include "gpu_worker/resident/on_host.h"
#include "gpu_worker/third_party/engine.h"
#include "tests/support/stretch_service.h"

namespace gpucrypt::resident {
namespace {

constexpr gpucrypt_geometry geometry{1, 4, 2, 0};

void make_service_job(FuzzedDataProvider& input, gpucrypt_descriptor& descriptor) {
    const auto nearly = [&](u64 right) {
        return input.ConsumeIntegral<u8>() > 240 ? input.ConsumeIntegral<u32>() : right;
    };
    descriptor.op = GPUCRYPT_OP_SERVICE;
    descriptor.key_bytes = nearly(0);
    descriptor.key_slot = nearly(0);
    descriptor.length = nearly(input.ConsumeIntegralInRange(1, 9000));
    descriptor.result_length = nearly(input.ConsumeIntegralInRange(1, 9000));
}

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
    if (input.ConsumeBool()) {
        descriptor.sector_shift = input.ConsumeIntegralInRange<u16>(8, 13);
        descriptor.length &= input.ConsumeBool() ? ~0U << descriptor.sector_shift : ~0U;
    }
    descriptor.src = place();
    descriptor.dst = input.ConsumeBool() ? place() : descriptor.src;
    if (input.ConsumeBool()) {
        make_service_job(input, descriptor);
    }
    return descriptor;
}

/// Its arena is a mapping, which AddressSanitizer does not guard, so this checks the bounds.
class BoundedStretch : public test::Stretch {
public:
    explicit BoundedStretch(std::span<u8> arena) : arena_(arena) {}

    void compute(std::span<const worker::Job> jobs) override {
        const auto data = arena_.subspan(gpucrypt_layout_of(&geometry).data);
        for (const auto& [input, output, parameters] : jobs) {
            if (input.empty() || output.empty() ||
                std::min<const u8*>(input.data(), output.data()) < data.data() ||
                std::max<const u8*>(&input.back(), &output.back()) > &data.back() ||
                (input.data() <= &output.back() && output.data() <= &input.back())) {
                std::abort();
            }
        }
        Stretch::compute(jobs);
    }

private:
    std::span<u8> arena_;
};

/// Runs the same ring through a third party's engine.
void run_third_party(std::span<const u8> ring_bytes, const Launch& launch, const RingState& state) {
    static const Arena arena{geometry, -1};
    static const auto binding = ThirdPartyEngine("stretch", 1, {}, [](const worker::Setup& setup) {
                                    return std::make_unique<BoundedStretch>(setup.arena);
                                }).bind(arena);
    std::ranges::copy(ring_bytes, arena.bytes().begin());
    binding->rings()[0] = state;
    binding->run(launch);
    if (!std::ranges::equal(ring_bytes, arena.bytes().first(ring_bytes.size()))) {
        std::abort();
    }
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
    RingState state{};
    Launch launch{
        arena.data(), geometry, layout, &progress, backlog.data(), &state, &grid, 0, 0, 0, 0, 1,
        false};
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
        run_third_party(before, launch, state);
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
