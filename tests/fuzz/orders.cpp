// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Whatever a guest puts in a ring, our engine and a third party's write only data and receipts.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>

#include "gpu_worker/engine/host_engine.h"
#include "gpu_worker/sdk/engine.h"
#include "tests/support/stretch_service.h"

namespace gpucrypt::resident {
namespace {

constexpr gpucrypt_geometry geometry{1, 4, 2, 0};

/// Most are nearly valid, since raw noise seldom gets past the first check.
gpucrypt_order next_order(FuzzedDataProvider& input) {
    const auto nearly = [&](u32 right) {
        return input.ConsumeIntegral<u8>() > 240 ? input.ConsumeIntegral<u32>() : right;
    };
    gpucrypt_order order{};
    gpucrypt_heading& heading = order.heading;
    if (input.ConsumeBool()) {
        heading.op = nearly(GPUCRYPT_OP_SERVICE);
        heading.key_bytes = nearly(0);
        heading.length = nearly(input.ConsumeIntegralInRange(1, 9000));
        heading.result_length = nearly(input.ConsumeIntegralInRange(1, 9000));
    } else {
        heading.op = nearly(input.ConsumeIntegralInRange<u8>(0, GPUCRYPT_OP_COUNT));
        heading.key_bytes = nearly(8 * input.ConsumeIntegralInRange(0, 9));
        heading.key_slot = nearly(1);
        heading.key_generation = nearly(1);
        heading.length = nearly(row_bytes * input.ConsumeIntegralInRange(0, 9));
    }
    heading.reserved = nearly(0);
    for (auto& offset : order.offsets) {
        offset = nearly(input.ConsumeIntegralInRange(0, 9));
    }
    return order;
}

/// AddressSanitizer does not guard the parts of an arena from each other.
class BoundedStretch : public test::Stretch {
public:
    explicit BoundedStretch(std::span<u8> data) : data_(data) {}

    void compute(std::span<const worker::Job> jobs) override {
        for (const auto& [input, output, parameters] : jobs) {
            if (input.empty() || output.empty() || input.data() < data_.data() ||
                &input.back() >= output.data() || &output.back() > &data_.back()) {
                std::abort();
            }
        }
        Stretch::compute(jobs);
    }

private:
    std::span<u8> data_;
};

void fuzz(FuzzedDataProvider input) {
    static const gpucrypt_layout layout = gpucrypt_layout_of(&geometry);
    // On the heap, where AddressSanitizer guards both ends.
    static std::vector<u8> arena(layout.size);
    static HostLauncher<InTurn<SoloTeam>, AllCiphers> ours(2);
    static const auto theirs =
        ThirdPartyEngine("stretch", 1, {}, [](const worker::Setup& /*setup*/) {
            return std::make_unique<BoundedStretch>(std::span(arena).subspan(layout.data));
        }).launcher_for(Arena(geometry, -1));
    std::ranges::fill(arena, 0);
    std::fill_n(reinterpret_cast<gpucrypt_key_slot*>(&arena[layout.keys]) + GPUCRYPT_KEY_COPIES,
                GPUCRYPT_KEY_COPIES, gpucrypt_key_slot{{}, 1, {}});
    Launch launch{};
    launch.arena = arena.data();
    launch.geometry = geometry;
    launch.layout = layout;

    for (u32 number = 0; input.remaining_bytes() != 0 && number < 8; ++number) {
        *const_cast<gpucrypt_order*>(launch.cell(0, number).order) = next_order(input);
        launch.tail(0) = input.ConsumeBool() ? input.ConsumeIntegral<u32>() : number + 1;
        const std::vector<u8> before(arena.data(), launch.ring(0) + layout.receipts);
        theirs->run(launch);
        launch.before = ours.run(launch);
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
