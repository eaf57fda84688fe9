// SPDX-License-Identifier: GPL-2.0-only OR MIT
// faulty-worker: serves the module or a guest as gpucryptd does, with a fault that a file names.
#include <CLI/CLI.hpp>

#include "gpu_worker/config/options.h"
#include "gpu_worker/guest/link.h"
#include "gpu_worker/module/local_link.h"
#include "gpu_worker/support/program.h"
#include "tests/faults/saboteur.h"

namespace gpucrypt::test {
namespace {

int serve(const WorkerOptions& options, const std::string& file, int numa_node) {
    const StopSignal stop;
    const auto engine = make_sabotaged_engine(options.engine.name == "cuda"
                                                  ? make_faulty_cuda_engine(options.engine.gpu)
                                                  : make_faulty_host_engine(false),
                                              file);
    const bool local = options.guest_socket.empty();
    Arena arena = local ? Arena({4, default_ring_depth, 16, 0}, -1)
                        : Arena::in_file(options.guest_arena, options.geometry, -1);
    Server server(*engine, arena, options.limits);
    EngineInfo info = engine->info();
    info.numa_node = numa_node;
    if (local) {
        serve_module(server, arena, info, Duration::zero(), stop);
        return exit_ok;
    }
    const guest::Listener listener(options.guest_socket);
    arena.keep_file();
    std::ignore = listener.serve({server, arena, info, true}, stop);
    return exit_ok;
}

}  // namespace
}  // namespace gpucrypt::test

int main(int argc, char** argv) {
    gpucrypt::WorkerOptions options;
    std::string file;
    int numa_node = -1;
    return gpucrypt::run_program("faulty-worker", "For tests.", argc, argv, [&](CLI::App& app) {
        gpucrypt::declare_shared_options(app, options);
        app.add_option("--fault-file", file)->required();
        app.add_option("--numa-node", numa_node, "The one to claim");
        return [&] { return gpucrypt::test::serve(options, file, numa_node); };
    });
}
