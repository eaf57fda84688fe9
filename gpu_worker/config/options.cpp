// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/config/options.h"

#include <algorithm>
#include <bit>

#include "gpu_worker/config/engine_options.h"
#include "gpu_worker/support/units.h"

namespace gpucrypt {
namespace {

void add_algorithms_option(CLI::App& app, WorkerOptions& options) {
    std::map<std::string, u64> bits = {{"parity", 0}};
    for (u32 algorithm = 0; algorithm < GPUCRYPT_ALGORITHM_COUNT; ++algorithm) {
        bits[gpucrypt_algorithm_name(algorithm)] = GPUCRYPT_ALGORITHM_BIT(algorithm);
    }
    const auto choose = [&options, bits](const std::vector<std::string>& chosen) {
        for (const std::string& name : chosen) {
            options.algorithms.push_back(bits.at(name));
        }
        if (std::ranges::max(options.algorithms) == 0) {
            throw CLI::ValidationError(moved_algorithm);
        }
    };
    app.add_option_function<std::vector<std::string>>(
           "--algorithms", choose, "Offer only these, between commas (default: all)")
        ->delimiter(',')
        ->transform(CLI::IsMember(bits, CLI::ignore_case, CLI::ignore_space));
}

}  // namespace

void declare_shared_options(CLI::App& app, WorkerOptions& options) {
    add_engine_options(app, options.engine);
    app.add_option("--max-share", options.limits.max_share,
                   "Take up to so many percent of the GPU's time, even from other programs")
        ->each([&options](const std::string& /*text*/) { options.limits.gives_way = false; })
        ->transform(in_percent)
        ->check(CLI::Range(1, 100));
    app.add_option("--rings", options.geometry.ring_count, "Requests that can be in flight at once")
        ->check(CLI::Range(1U, GPUCRYPT_MAX_RINGS));
    app.add_option("--ring-depth", options.geometry.ring_depth,
                   fmt::format("Cells of 4 KiB in a ring, a power of two (default {})",
                               options.geometry.ring_depth != 0 ? options.geometry.ring_depth
                                                                : default_ring_depth))
        ->check(CLI::Range(1U, GPUCRYPT_MAX_DEPTH))
        ->check([](const std::string& text) {
            u32 depth = 0;
            CLI::detail::lexical_cast(text, depth);
            return std::has_single_bit(depth) ? "" : "must be a power of two";
        });
    auto* socket = app.add_option("--guest-socket", options.guest_socket,
                                  "Serve a guest, whose QEMU connects to this path");
    auto* arena = app.add_option("--guest-arena", options.guest_arena,
                                 "The tmpfs file behind that guest's ivshmem device");
    const auto named = [](const std::string& path) { return path.empty() ? "needs a path" : ""; };
    socket->needs(arena)->check(named);
    arena->needs(socket)->check(named);
}

void declare_worker_options(CLI::App& app, WorkerOptions& options) {
    declare_shared_options(app, options);
    app.get_option("--rings")->description(
        "Bios or requests in flight at once (default: two for each CPU, up to 32)");
    add_algorithms_option(app, options);
    add_small_card_options(app, options.engine);
    app.add_option("--release-after", options.release_after_s,
                   "Release the GPU after so many seconds with no gain; 0 for never (default 300)")
        ->transform(in_seconds<u32>())
        ->check(CLI::Range(0, 86400));
    app.add_flag("--allow-exclusive", options.engine.allow_exclusive,
                 "Take a GPU that is in exclusive-process mode");
    app.add_option("--key-slots", options.geometry.key_slots, "Keys held at once (default 256)")
        ->check(CLI::Range(1U, GPUCRYPT_MAX_KEY_SLOTS));
}

WorkerOptions parse_worker_options(const std::string& words) {
    WorkerOptions options;
    CLI::App app;
    app.set_help_flag();
    declare_worker_options(app, options);
    accept_usual_spellings(app);
    app.parse(words);
    return options;
}

}  // namespace gpucrypt
