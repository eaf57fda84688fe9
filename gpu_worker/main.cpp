// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucryptd
#include <sys/sysinfo.h>

#include <numeric>

#include "gpu_worker/config/options.h"
#include "gpu_worker/config/settings.h"
#include "gpu_worker/guest/link.h"
#include "gpu_worker/module/hardening.h"
#include "gpu_worker/module/local_link.h"
#include "gpu_worker/module/quarantine.h"
#include "gpu_worker/selftest/known_answers.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt {
namespace {

/// Two rings for each CPU, in at most a sixty-fourth of the machine's memory.
gpucrypt_geometry local_geometry(const gpucrypt_geometry& wanted) {
    const u64 memory = static_cast<u64>(::get_phys_pages()) * ::getpagesize();
    const u32 rings = min(2 * ::get_nprocs_conf(), most_useful_rings);
    return complete_geometry(wanted, rings, std::min(memory / 64, spare_memory()));
}

Arena make_arena(const WorkerOptions& options, const EngineInfo& info) {
    const OrdinaryAllocations ordinary;
    return options.guest_socket.empty()
               ? Arena(local_geometry(options.geometry), info.numa_node)
               : Arena::in_file(options.guest_arena, options.geometry, info.numa_node);
}

/// A guest's module does not know the host's quarantine, so its worker looks for itself.
void prove(Engine& engine, bool local) {
    const std::string& uuid = engine.info().uuid;
    if (!local && std::ranges::count(faulty_gpus(), uuid, &FaultyGpu::uuid) != 0) {
        throw Distrusted(fmt::format("{} is in quarantine: run 'gpucrypt doctor'", uuid));
    }
    try {
        check_known_answers(engine);
    } catch (const Distrusted&) {
        if (local) {
            ModuleDevice module;
            module.set_quarantine(uuid, GPUCRYPT_CHECK_PROBE);
            keep_quarantine(module);
        }
        throw;
    }
}

/// Keeps the GPU open. Returns true to release it, and false when told to stop.
bool serve(const WorkerOptions& options, FruitlessTries& tries, const StopSignal& stop) {
    Hardening hardening;
    const auto engine = make_engine(options.engine);
    EngineInfo info = engine->info();
    if (!options.algorithms.empty()) {
        info.algorithms = std::reduce(options.algorithms.begin(), options.algorithms.end(), u64{0},
                                      std::bit_or());
    }
    if (std::ranges::count(options.algorithms, 0) != 0) {
        log_line(moved_algorithm);
    }
    Arena arena = make_arena(options, info);
    // This also loads all the code that serving will need.
    prove(*engine, options.guest_socket.empty());
    LaunchLimits limits = options.limits;
    // Lingering bridges the gaps in a SATA disk's stream. The emulated engine would spin on a CPU.
    limits.linger = std::chrono::milliseconds(options.engine.name == "cuda" ? 4 : 0);
    Server server(*engine, arena, limits);
    hardening.lock_memory();

    log("{} engine on {}: {} rings of {} cells, {} key slots", info.name, info.device,
        arena.geometry().ring_count, arena.geometry().ring_depth, arena.geometry().key_slots);
    const std::chrono::seconds release_after(options.release_after_s);
    if (!options.guest_socket.empty()) {
        const guest::Listener listener(options.guest_socket);
        arena.keep_file();
        const bool fit_rings = options.geometry.ring_count == 0;
        return listener.serve({server, arena, info, fit_rings, release_after}, stop);
    }
    const auto watch = serve_module(server, arena, info, release_after, stop);
    if (watch) {
        tries.add(*watch);
    }
    return watch.has_value();
}

int run(const WorkerOptions& options) {
    const auto restarted = restarted_on_standby();
    FruitlessTries tries = restarted.value_or(FruitlessTries());
    const bool local = options.guest_socket.empty();
    // Also keeps the module loaded between attachments.
    auto module = local ? std::make_optional<ModuleDevice>() : std::nullopt;
    const StopSignal stop;
    if (local) {
        hold_if_needed();
    }

    const auto is_paused = [&] { return module && module->usage().paused != 0; };
    const bool wanted =
        (!restarted && !is_paused()) ||
        (local ? stand_by(tries.delay(std::chrono::seconds(options.release_after_s)), stop)
               : guest::Listener(options.guest_socket).await_guest(options.guest_arena, stop));
    if (!wanted || !serve(options, tries, stop)) {
        return exit_ok;
    }
    if (is_paused()) {
        log("paused: releasing the GPU until 'gpucrypt resume'");
        restart_on_standby(FruitlessTries());
    }
    log("no gain for {} s: releasing the GPU until there is reason to try again",
        options.release_after_s);
    restart_on_standby(tries);
}

}  // namespace
}  // namespace gpucrypt

int main(int argc, char** argv) {
    gpucrypt::WorkerOptions options;
    return gpucrypt::run_program("gpucryptd", "Runs the kernel's ciphers on a GPU.", argc, argv,
                                 [&](CLI::App& app) {
                                     gpucrypt::declare_worker_options(app, options);
                                     return [&] { return gpucrypt::run(options); };
                                 });
}
