// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucryptd
#include <sys/sysinfo.h>

#include <bit>

#include "gpu_worker/engine_options.h"
#include "gpu_worker/guest/link.h"
#include "gpu_worker/hardening.h"
#include "gpu_worker/known_answers.h"
#include "gpu_worker/local_link.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt {
namespace {

struct Options {
    EngineOptions engine;
    gpucrypt_geometry geometry{};
    Pacing pacing;
    std::string guest_socket;
    std::string guest_arena;
};

/// A ring for each CPU, in at most a sixty-fourth of the machine's memory.
gpucrypt_geometry local_geometry(const gpucrypt_geometry& wanted, const EngineInfo& info) {
    const u64 memory = static_cast<u64>(::get_phys_pages()) * ::getpagesize();
    const u32 rings = lesser(lesser(::get_nprocs_conf(), most_useful_rings), info.max_rings);
    return complete_geometry(wanted, rings, memory / 64);
}

int run(const Options& options) {
    const bool local = options.guest_socket.empty();
    // Also keeps the module loaded between attachments.
    const auto module = local ? std::make_optional<ModuleDevice>() : std::nullopt;
    const StopSignal stop;
    Hardening hardening;

    const auto engine = make_engine(options.engine);
    const EngineInfo& info = engine->info();
    Arena arena = local ? Arena(local_geometry(options.geometry, info), info.numa_node)
                        : Arena::in_file(options.guest_arena, options.geometry, info.numa_node);
    // This also loads all the code that serving will need.
    check_known_answers(*engine);
    Server server(*engine, arena, options.pacing);
    hardening.lock_memory();

    log("{} engine on {}: {} rings of {} entries, {} key slots", info.name, info.device,
        arena.geometry().ring_count, arena.geometry().ring_depth, arena.geometry().key_slots);
    if (local) {
        serve_module(server, arena, info, stop);
    } else {
        const bool fit_rings = options.geometry.ring_count == 0;
        guest::serve(options.guest_socket, {server, arena, info, fit_rings}, stop);
    }
    return exit_ok;
}

Action declare(CLI::App& app, Options& options) {
    add_engine_options(app, options.engine);
    app.add_option("--max-share", options.pacing.max_share,
                   "The most of the GPU's time to take, in percent (default 100)")
        ->check(CLI::Range(1, 100));
    app.add_option("--rings", options.geometry.ring_count, "Default: one for each CPU, up to 16")
        ->check(CLI::Range(1U, GPUCRYPT_MAX_RINGS));
    app.add_option("--ring-depth", options.geometry.ring_depth,
                   "Requests and 4 KiB pages in a ring, a power of two (default 1024)")
        ->check(CLI::Range(1U, GPUCRYPT_MAX_DEPTH))
        ->check([](const std::string& text) {
            u32 depth = 0;
            CLI::detail::lexical_cast(text, depth);
            return std::has_single_bit(depth) ? "" : "must be a power of two";
        });
    app.add_option("--key-slots", options.geometry.key_slots, "Keys held at once (default 256)")
        ->check(CLI::Range(1U, GPUCRYPT_MAX_KEY_SLOTS));
    auto* socket = app.add_option("--guest-socket", options.guest_socket,
                                  "Serve a guest, whose QEMU connects to this path");
    auto* arena = app.add_option("--guest-arena", options.guest_arena,
                                 "The tmpfs file behind that guest's ivshmem device");
    const auto named = [](const std::string& path) { return path.empty() ? "needs a path" : ""; };
    socket->needs(arena)->check(named);
    arena->needs(socket)->check(named);
    return [&options] { return run(options); };
}

}  // namespace
}  // namespace gpucrypt

int main(int argc, char** argv) {
    gpucrypt::Options options;
    return gpucrypt::run_program("gpucryptd", "Does the kernel's AES on a GPU.", argc, argv,
                                 [&](CLI::App& app) { return gpucrypt::declare(app, options); });
}
