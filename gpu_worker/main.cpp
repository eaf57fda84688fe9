// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucryptd
#include <sys/sysinfo.h>

#include <bit>
#include <numeric>

#include "gpu_worker/engine_options.h"
#include "gpu_worker/guest/link.h"
#include "gpu_worker/hardening.h"
#include "gpu_worker/known_answers.h"
#include "gpu_worker/local_link.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt {
namespace {

struct Options {
    EngineOptions engine{.allow_exclusive = false};
    u32 release_after_s = 300;
    std::vector<u64> algorithms;  ///< Their feature bits.
    gpucrypt_geometry geometry{};
    LaunchLimits limits;
    std::string guest_socket;
    std::string guest_arena;
};

/// A ring for each CPU, in at most a sixty-fourth of the machine's memory.
gpucrypt_geometry local_geometry(const gpucrypt_geometry& wanted, const EngineInfo& info) {
    const u64 memory = static_cast<u64>(::get_phys_pages()) * ::getpagesize();
    const u32 rings = min(min(::get_nprocs_conf(), most_useful_rings), info.max_rings);
    return complete_geometry(wanted, rings, std::min(memory / 64, spare_memory()));
}

Arena make_arena(const Options& options, const EngineInfo& info) {
    const OrdinaryAllocations ordinary;
    return options.guest_socket.empty()
               ? Arena(local_geometry(options.geometry, info), info.numa_node)
               : Arena::in_file(options.guest_arena, options.geometry, info.numa_node);
}

/// Holds the GPU. Returns true to release it, and false when told to stop.
bool serve(const Options& options, FruitlessTries& tries, const StopSignal& stop) {
    Hardening hardening;
    const auto engine = make_engine(options.engine);
    EngineInfo info = engine->info();
    if (!options.algorithms.empty()) {
        info.features = std::reduce(options.algorithms.begin(), options.algorithms.end(),
                                    u64{GPUCRYPT_FEATURE_OFFER}, std::bit_or());
    }
    Arena arena = make_arena(options, info);
    // This also loads all the code that serving will need.
    check_known_answers(*engine);
    Server server(*engine, arena, options.limits);
    hardening.lock_memory();

    log("{} engine on {}: {} rings of {} entries, {} key slots", info.name, info.device,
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

int run(const Options& options) {
    const auto restarted = restarted_on_standby();
    FruitlessTries tries = restarted.value_or(FruitlessTries());
    const bool local = options.guest_socket.empty();
    // Also keeps the module loaded between attachments.
    const auto module = local ? std::make_optional<ModuleDevice>() : std::nullopt;
    const StopSignal stop;

    const bool wanted =
        !restarted ||
        (local ? stand_by(tries.pause(std::chrono::seconds(options.release_after_s)), stop)
               : guest::Listener(options.guest_socket).await_guest(stop));
    if (wanted && serve(options, tries, stop)) {
        log("no gain for {} s: releasing the GPU until there is reason to try again",
            options.release_after_s);
        restart_on_standby(tries);
    }
    return exit_ok;
}

void add_algorithms_option(CLI::App& app, Options& options) {
    std::vector<std::string> names;
    for (u32 algorithm = 0; algorithm < GPUCRYPT_ALGORITHM_COUNT; ++algorithm) {
        names.emplace_back(gpucrypt_algorithm_name(algorithm));
    }
    const auto choose = [&options, names](const std::vector<std::string>& chosen) {
        for (const std::string& name : chosen) {
            options.algorithms.push_back(
                GPUCRYPT_FEATURE_OF(std::ranges::find(names, name) - names.begin()));
        }
    };
    app.add_option_function<std::vector<std::string>>(
           "--algorithms", choose, "Offer only these, between commas (default: all)")
        ->delimiter(',')
        ->transform(CLI::IsMember(names, CLI::ignore_case, CLI::ignore_space));
}

Action declare(CLI::App& app, Options& options) {
    add_engine_options(app, options.engine);
    add_algorithms_option(app, options);
    app.add_option("--max-share", options.limits.max_share,
                   "The most of the GPU's time to take, in percent (default 100)")
        ->check(CLI::Range(1, 100));
    app.add_option("--release-after", options.release_after_s,
                   "Release the GPU after so many seconds with no gain; 0 for never (default 300)")
        ->check(CLI::Range(0, 86400));
    app.add_flag("--allow-exclusive", options.engine.allow_exclusive,
                 "Take a GPU that is in exclusive-process mode");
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
    return gpucrypt::run_program("gpucryptd", "Runs the kernel's ciphers on a GPU.", argc, argv,
                                 [&](CLI::App& app) { return gpucrypt::declare(app, options); });
}
