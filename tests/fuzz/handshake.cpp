// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Whatever a guest says, the worker lives, and offers only rings that its arena holds.
#include <cstdlib>

#include "gpu_worker/guest/conversation.h"

namespace gpucrypt::guest {
namespace {

void fuzz(std::string_view stream) {
    static const auto engine = make_emulated_engine();
    static Arena arena({3, 4, 2, 0}, -1);
    static Server server(*engine, arena, {});
    Conversation conversation(server, arena, engine->info(), true);
    for (const Packet& packet : Decoder().feed(stream)) {
        const auto reply = conversation.hear(packet);
        conversation.step();
        if (!reply) {
            continue;
        }
        const auto echoed = Decoder().feed(encode(*reply));
        if (echoed.size() != 1 ||
            gpucrypt_layout_of(&echoed[0].offer.geometry).size > arena.bytes().size()) {
            std::abort();
        }
    }
}

}  // namespace
}  // namespace gpucrypt::guest

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    gpucrypt::guest::fuzz({reinterpret_cast<const char*>(data), size});
    return 0;
}
