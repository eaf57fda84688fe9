// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucrypt
#include <cmath>

#include "benchmarks/bench.h"
#include "gpu_worker/engine_options.h"
#include "gpu_worker/support/program.h"
#include "tools/cli/commands.h"

namespace gpucrypt::cli {
namespace {

struct Options {
    bool json = false;
    bool prometheus = false;
    unsigned workers = 1;
    double timeout = 60;
    double interval = 1;
    unsigned count = 0;
    std::vector<std::string> headers;
    EngineOptions engine;
    bench::Options bench;
    int status = exit_ok;
};

/// CLI::Range lets NaN through.
CLI::Validator seconds_between(double least, double most) {
    return {[=](const std::string& text) {
                double value = NAN;
                const bool valid =
                    CLI::detail::lexical_cast(text, value) && value >= least && value <= most;
                return valid ? "" : fmt::format("takes {} to {} seconds", least, most);
            },
            "SECONDS"};
}

void declare_bench(CLI::App& app, Options& o) {
    auto* bench = app.add_subcommand("bench", "Measure the rings alone, with no module or disk");
    add_engine_options(*bench, o.engine);
    bench->add_flag("--json", o.bench.json, "Print every figure as JSON");
    bench->add_option("--openssl", o.bench.openssl, "The CPU peer's libcrypto; use 3.5 or later");
    bench->add_option("--seconds", o.bench.seconds, "Length of each run (default 0.05)")
        ->check(seconds_between(0.001, 10));
    bench
        ->add_option("--repeats", o.bench.repeats,
                     "Runs at each point, or more if noisy (default 6)")
        ->check(CLI::Range(1, 99));
    bench->add_option("--threads", o.bench.threads, "Most producers (default: CPUs - 2, up to 14)")
        ->check(CLI::Range(1, 16));
    bench->add_option("--working-set", o.bench.working_set_mib, "MiB of input (default 1024)")
        ->check(CLI::Range(16, 65536));
    bench->add_option("--only", o.bench.sections, "Some of the sections, between commas")
        ->delimiter(',')
        ->check(CLI::IsMember(bench::section_names));
    bench->callback([&o] { o.status = bench::run(o.engine, o.bench); });
}

void declare_commands(CLI::App& app, Options& o) {
    auto* status = app.add_subcommand("status", "Show workers, drivers and traffic");
    status->add_flag("--json", o.json, "As JSON")
        ->excludes(status->add_flag("--prometheus", o.prometheus, "In Prometheus's text format"));
    status->callback([&o] { o.status = show_status(o.json, o.prometheus); });

    auto* rates = app.add_subcommand("top", "Show the status as live rates");
    rates->add_option("--interval", o.interval, "Between updates (default 1)")
        ->check(seconds_between(0.05, 3600));
    rates->add_option("--count", o.count, "Stop after so many updates")
        ->check(CLI::Range(1, 1000000));
    rates->callback([&o] { o.status = top(o.interval, o.count); });

    auto* wait = app.add_subcommand("wait", "Wait until a worker serves");
    wait->add_option("--timeout", o.timeout, "Fail after so long (default 60)")
        ->check(seconds_between(0, 86400));
    wait->add_option("--workers", o.workers, "How many to wait for (default 1)")
        ->check(CLI::Range(1, 16));
    wait->callback([&o] { o.status = wait_for_workers(o.workers, o.timeout); });

    auto* test = app.add_subcommand("selftest", "Check the engine, and the module if it is loaded");
    add_engine_options(*test, o.engine);
    test->callback([&o, test] {
        o.status = selftest(o.engine, test->count("--engine") + test->count("--gpu") != 0);
    });

    auto* examine = app.add_subcommand("doctor", "Name each problem and its remedy");
    examine->add_option("header", o.headers, "LUKS images or detached headers to check as well")
        ->check(CLI::ExistingFile);
    examine->callback([&o] { o.status = doctor(o.headers); });
}

Action declare(CLI::App& app, Options& options) {
    app.require_subcommand(1);
    declare_commands(app, options);
    declare_bench(app, options);
    return [&options] { return options.status; };
}

}  // namespace
}  // namespace gpucrypt::cli

int main(int argc, char** argv) {
    gpucrypt::cli::Options options;
    return gpucrypt::run_program(
        "gpucrypt", "Shows, tests and measures the kernel's ciphers on a GPU.", argc, argv,
        [&](CLI::App& app) { return gpucrypt::cli::declare(app, options); });
}
