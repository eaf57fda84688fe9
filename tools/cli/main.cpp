// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucrypt
#include <cmath>

#include "gpu_worker/config/engine_options.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/units.h"
#include "tools/cli/commands/commands.h"

namespace gpucrypt::cli {
namespace {

struct Options {
    bool json = false;
    bool prometheus = false;
    bool only_new = false;
    bool thorough = false;
    double test_seconds = 60;
    std::string volume;
    std::string setting;
    std::string file;
    std::string topic;
    unsigned workers = 1;
    double timeout = 60;
    double interval = 1;
    unsigned count = 0;
    std::vector<std::string> headers;
    EngineOptions engine;
    double run_seconds = 0.2;
    unsigned threads = 0;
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

void declare_measurement(CLI::App& app, Options& o, const char* name, const char* description) {
    auto* command = app.add_subcommand(name, description);
    add_engine_options(*command, o.engine);
    add_small_card_options(*command, o.engine);
    command->add_flag("--json", o.json, "As JSON");
    command->add_option("--seconds", o.run_seconds, "Length of each run (default 0.2)")
        ->transform(in_seconds<double>())
        ->check(seconds_between(0.001, 10));
    command->add_option("--threads", o.threads, "At work (default: CPUs - 2, up to 14)")
        ->check(CLI::Range(1, 16));
    command->callback([&o] { o.status = advise(o.engine, o.json, o.threads, o.run_seconds); });
}

void declare_settings(CLI::App& app, Options& o) {
    auto* set = app.add_subcommand("set", "Set one volume's offload, until it is closed");
    set->add_option("volume", o.volume, "Its name, path, mount point or UUID=...")->required();
    set->add_option("offload", o.setting, "'default' follows the module's parameter")
        ->required()
        ->transform(CLI::IsMember({"auto", "always", "never", "default"}, CLI::ignore_case,
                                  CLI::ignore_space))
        ->transform([](const std::string& text) { return text.substr(text.find('=') + 1); });
    set->callback([&o] { o.status = set_volume(o.volume, o.setting); });

    auto* apply = app.add_subcommand("apply", "Apply /etc/gpucrypt/volumes.conf to open volumes");
    auto* only_new =
        apply->add_flag("--new", o.only_new, "Lift no 'never', and keep what was set by hand");
    auto* changed =
        apply->add_option("--changed", o.volume, "For udev: a device that was opened or refreshed")
            ->needs(only_new);
    auto* closed = apply->add_flag("--closed")->description("For udev: a device was closed");
    closed->needs(only_new);
    apply->add_option("--check", o.file, "Only print what this file means")
        ->check(CLI::ExistingFile)
        ->excludes(only_new);
    apply->callback([&o, changed, closed] {
        const auto event = *changed || *closed ? std::optional(o.volume) : std::nullopt;
        o.status = o.file.empty() ? apply_settings(o.only_new, event) : check_settings(o.file);
    });
}

void declare_tests(CLI::App& app, Options& o) {
    const auto add_length = [&o](CLI::App* command, CLI::Option* flag) {
        command->add_option("--seconds", o.test_seconds, "How long that test takes (default 60)")
            ->transform(in_seconds<double>())
            ->check(seconds_between(0.1, 86400))
            ->needs(flag);
    };
    auto* test = app.add_subcommand("selftest", "Check the engine, and the module if it is loaded");
    add_engine_options(*test, o.engine);
    add_length(test, test->add_flag("--thorough", o.thorough, "Test only the engine, under load"));
    test->callback([&o, test] {
        o.status = selftest(o.engine, test->count("--engine") + test->count("--gpu") != 0,
                            o.thorough ? o.test_seconds : 0);
    });

    auto* list = app.add_subcommand("quarantine", "List the GPUs that have given a wrong result");
    add_length(list, list->add_flag("--clear", o.thorough, "Test each, and clear those that pass"));
    list->callback([&o] { o.status = quarantine(o.thorough, o.test_seconds); });
}

void declare_help(CLI::App& app, Options& o) {
    auto* help = app.add_subcommand("help", "Describe the commands, or one of them");
    help->add_option("command", o.topic);
    help->callback([&app, &o] {
        const bool all = o.topic.empty();
        const CLI::App* subject = all ? &app : app.get_subcommand(o.topic);
        fmt::print("{}", app.get_formatter()->make_help(
                             subject, all ? "gpucrypt" : "gpucrypt " + subject->get_name(),
                             CLI::AppFormatMode::Normal));
    });
    help->get_option("command")->check([&app](const std::string& name) {
        const auto named = [&](const CLI::App* command) { return command->check_name(name); };
        return app.get_subcommands(named).empty() ? "there is no such command" : "";
    });
}

void declare_commands(CLI::App& app, Options& o) {
    auto* status = app.add_subcommand("status", "Show volumes, workers, drivers and traffic");
    auto* metrics = status->add_flag("--prometheus", o.prometheus, "In Prometheus's text format");
    status->add_flag("--json", o.json, "As JSON")->excludes(metrics);
    status->add_option("volume", o.volume, "Show only this one")->excludes(metrics);
    status->callback(
        [&o] { o.status = o.prometheus ? show_metrics() : show_status(o.volume, o.json); });

    auto* rates = app.add_subcommand("top", "Show the status as live rates");
    rates->add_option("--interval", o.interval, "Between updates (default 1)")
        ->transform(in_seconds<double>())
        ->check(seconds_between(0.05, 3600));
    rates->add_option("--count", o.count, "Stop after so many updates")
        ->check(CLI::Range(1, 1000000));
    rates->callback([&o] { o.status = top(o.interval, o.count); });

    auto* wait = app.add_subcommand("wait", "Wait until a worker serves");
    wait->add_option("--timeout", o.timeout, "Fail after so long (default 60)")
        ->transform(in_seconds<double>())
        ->check(seconds_between(0, 86400));
    wait->add_option("--workers", o.workers, "How many to wait for (default 1)")
        ->check(CLI::Range(1, 16));
    wait->callback([&o] { o.status = wait_for_workers(o.workers, o.timeout); });

    auto* examine = app.add_subcommand("doctor", "Name each problem and its remedy");
    examine->add_option("header", o.headers, "Closed LUKS devices, images or headers to check too")
        ->check(CLI::ExistingFile);
    examine->add_flag("--json", o.json, "As JSON");
    examine->callback([&o] { o.status = doctor(o.headers, o.json); });
}

Action declare(CLI::App& app, Options& options) {
    app.require_subcommand(1);
    declare_commands(app, options);
    declare_tests(app, options);
    declare_settings(app, options);
    declare_measurement(app, options, "advise", "Estimate what would gain here; needs no module");
    declare_measurement(app, options, "bench", "The same as advise");
    declare_help(app, options);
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
