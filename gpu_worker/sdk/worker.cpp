// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The main function of a third party's worker.
#include <cstdlib>

#include "gpu_worker/config/options.h"
#include "gpu_worker/guest/link.h"
#include "gpu_worker/module/hardening.h"
#include "gpu_worker/module/local_link.h"
#include "gpu_worker/sdk/engine.h"

namespace gpucrypt::worker {
namespace {

/// A ring takes one job at a time.
constexpr u32 default_rings = 8;

Arena make_arena(const WorkerOptions& options) {
    const OrdinaryAllocations ordinary;
    return options.guest_socket.empty()
               ? Arena(complete_geometry(options.geometry, default_rings, spare_memory()), -1)
               : Arena::in_file(options.guest_arena, options.geometry, -1);
}

int serve(ThirdPartyEngine engine, const WorkerOptions& options) {
    const EngineInfo& info = engine.info();
    // Also keeps the module loaded between attachments.
    const auto module =
        options.guest_socket.empty() ? std::make_optional<ModuleDevice>() : std::nullopt;
    const StopSignal stop;
    Hardening hardening;
    Arena arena = make_arena(options);
    ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
    Server server(engine, arena, options.limits);
    hardening.lock_memory();

    log("{} engine on {}", info.name, info.device);
    if (module) {
        serve_module(server, arena, info, Duration::zero(), stop);
    } else {
        const guest::Listener listener(options.guest_socket);
        arena.keep_file();
        std::ignore = listener.serve({server, arena, info, options.geometry.ring_count == 0}, stop);
    }
    return exit_ok;
}

}  // namespace

int run(const char* name, std::uint32_t version, int argc, char** argv, const Factory& make) {
    WorkerOptions options;
    options.geometry.key_slots = 1;
    options.geometry.ring_depth = GPUCRYPT_MAX_REQUEST / GPUCRYPT_PAGE;
    return run_program(name, "Serves one of gpucrypt's services.", argc, argv, [&](CLI::App& app) {
        declare_shared_options(app, options);
        return [&] { return serve({name, version, options.engine, make}, options); };
    });
}

}  // namespace gpucrypt::worker
