// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/local_link.h"

#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt {
namespace {

/// Returns why the module ended it, or nothing if `watch` gave up.
/// Nothing here may log: the log could be on a volume that we serve.
std::optional<u32> serve_attachment(Server& server, ModuleDevice& device, GainWatch& watch,
                                    const StopSignal& stop) {
    for (bool announced = false; !announced || !watch.gives_up(device);) {
        pollfd watched[] = {for_input(device.descriptor()), for_input(stop.descriptor())};
        const Duration delay = server.step();
        const Duration due = announced ? watch.time_left(Clock::now()) : forever;
        if (!wait_for(watched, std::min(delay, due))) {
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
    return std::nullopt;
}

}  // namespace

std::optional<GainWatch> serve_module(Server& server, Arena& arena, const EngineInfo& info,
                                      Duration release_after, const StopSignal& stop) {
    const auto address = reinterpret_cast<u64>(arena.bytes().data());
    BackOff back_off;
    do {
        ModuleDevice device;
        GainWatch watch(release_after);
        if (info.algorithms != 0 && device.usage().paused != 0) {
            return watch;
        }
        server.prepare();
        if (device.attach(Offer::of(arena, info), GPUCRYPT_MEMORY_USER, address) !=
            ModuleDevice::Answer::attached) {
            continue;
        }
        server.start(arena.geometry());
        const auto end = serve_attachment(server, device, watch, stop);
        device.leave();
        server.forget();
        device.detach();
        if (!end || *end == GPUCRYPT_END_PAUSED) {
            return watch;
        }
        if (*end != GPUCRYPT_END_NONE) {
            notify_supervisor("STATUS=waiting to attach again");
            report_end(*end);
        }
    } while (!stop.arrives_within(back_off.next_delay()));
    return std::nullopt;
}

}  // namespace gpucrypt
