// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/local_link.h"

#include "gpu_worker/module_device.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt {
namespace {

/// Returns why it ended. Nothing here may log: the log could be on a volume that we serve.
u32 serve_attachment(Server& server, ModuleDevice& device, const StopSignal& stop) {
    for (bool announced = false;;) {
        pollfd watched[] = {for_input(device.descriptor()), for_input(stop.descriptor())};
        if (!wait_for(watched, server.step())) {
            continue;
        }
        const gpucrypt_event event = device.read_event();
        if (event.state == GPUCRYPT_STATE_ENDED || watched[1].revents != 0) {
            return event.end;
        }
        if (event.state == GPUCRYPT_STATE_SERVING && !std::exchange(announced, true)) {
            notify_supervisor("READY=1\nSTATUS=serving");
        }
    }
}

}  // namespace

void serve_module(Server& server, Arena& arena, const EngineInfo& info, const StopSignal& stop) {
    const auto address = reinterpret_cast<u64>(arena.bytes().data());
    BackOff back_off;
    do {
        ModuleDevice device;
        if (device.attach(Offer::of(arena, info), GPUCRYPT_MEMORY_USER, address) !=
            ModuleDevice::Answer::attached) {
            continue;
        }
        server.start(arena.geometry());
        const u32 end = serve_attachment(server, device, stop);
        device.detach();
        if (end != GPUCRYPT_END_NONE) {
            notify_supervisor("STATUS=waiting to attach again");
            report_end(end);
        }
    } while (!stop.arrives_within(back_off.next_pause()));
}

}  // namespace gpucrypt
