// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucrypt
#include <strings.h>

#include <cmath>

#include "gpu_worker/config/engine_options.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/units.h"
#include "tools/cli/commands/commands.h"

namespace gpucrypt::cli {
namespace {

struct Options {
    bool json = false;
    bool verbose = false;
    bool prometheus = false;
    bool save = false;
    bool only_new = false;
    bool thorough = false;
    double test_seconds = 60;
    std::string volume;
    std::string cipher;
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
    double bench_seconds = 10;
    unsigned threads = 0;
    std::vector<std::string> command;
    int status = exit_ok;

    [[nodiscard]] Format format() const {
        return json ? Format::json : verbose ? Format::verbose : Format::brief;
    }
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

/// Also adds --json.
void add_subject(CLI::App& command, Options& o) {
    auto* volume =
        command.add_option("volume", o.volume, "Its name, its container, or any folder on it");
    command.add_option("--cipher", o.cipher, "Such as serpent or AES-Twofish-Serpent")
        ->excludes(volume);
    command.add_flag("--json", o.json, "As JSON");
}

void declare_measurements(CLI::App& app, Options& o) {
    auto* measure =
        app.add_subcommand("bench", "Measure a volume with and without the GPU; it only reads");
    add_subject(*measure, o);
    measure->add_option("--seconds", o.bench_seconds, "How long it takes (default 10)")
        ->transform(in_seconds<double>())
        ->check(seconds_between(0.1, 3600));
    measure->callback([&o] { o.status = bench(o.volume, o.cipher, o.bench_seconds, o.json); });

    auto* estimate = app.add_subcommand("advise", "Estimate what would gain here; needs no module");
    add_subject(*estimate, o);
    add_engine_options(*estimate, o.engine);
    add_small_card_options(*estimate, o.engine);
    estimate->add_option("--seconds", o.run_seconds, "Length of each run (default 0.2)")
        ->transform(in_seconds<double>())
        ->check(seconds_between(0.001, 10));
    estimate->add_option("--threads", o.threads, "At work (default: CPUs - 2, up to 14)")
        ->check(CLI::Range(1, 16));
    estimate->callback([&o] {
        o.status = advise(o.volume, o.cipher, o.engine, o.json, o.threads, o.run_seconds);
    });
}

void declare_pausing(CLI::App& app, Options& o) {
    app.add_subcommand("pause", "Free the GPU, and use the CPU until 'resume'")
        ->footer("'gpucrypt pause -- COMMAND...' pauses only while that command runs.")
        ->callback([&o] { o.status = pause_gpu(o.command); });
    app.add_subcommand("resume", "Use the GPU again")->callback([&o] { o.status = resume_gpu(); });
}

void declare_settings(CLI::App& app, Options& o) {
    auto* set = app.add_subcommand("set", "Set one volume's offload, until it is closed");
    set->add_option("volume", o.volume, "Its name, its container, or any folder on it")->required();
    set->add_option("offload", o.setting, "'default' follows the module's parameter")
        ->required()
        ->transform(CLI::IsMember({"auto", "always", "never", "default"}, CLI::ignore_case,
                                  CLI::ignore_space))
        ->transform([](const std::string& text) { return text.substr(text.find('=') + 1); });
    set->add_flag("--save", o.save, "Make it last, in /etc/gpucrypt/volumes.conf");
    set->callback([&o] { o.status = set_volume(o.volume, o.setting, o.save); });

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

/// Returns --json.
CLI::Option* add_formats(CLI::App& app, Options& o) {
    app.add_flag("-v,--verbose", o.verbose, "Also show layers, drivers and all traffic");
    return app.add_flag("--json", o.json, "As JSON");
}

void declare_commands(CLI::App& app, Options& o) {
    auto* status = app.add_subcommand("status", "Show the volumes and workers (the default)");
    auto* metrics = status->add_flag("--prometheus", o.prometheus, "In Prometheus's text format");
    add_formats(*status, o)->excludes(metrics);
    status->add_option("volume", o.volume, "Show only this one")->excludes(metrics);
    status->callback(
        [&o] { o.status = o.prometheus ? show_metrics() : show_status(o.volume, o.format()); });

    auto* rates = app.add_subcommand("top", "Show the volumes' rates, live");
    add_formats(*rates, o);
    rates->add_option("--interval", o.interval, "Between updates (default 1)")
        ->transform(in_seconds<double>())
        ->check(seconds_between(0.05, 3600));
    rates->add_option("--count", o.count, "Print so many updates as lines, and stop")
        ->check(CLI::Range(1, 1000000));
    rates->callback([&o] { o.status = top(o.interval, o.count, o.format()); });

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
    app.require_subcommand(0, 1);
    add_formats(app, options);
    declare_commands(app, options);
    declare_tests(app, options);
    declare_settings(app, options);
    declare_measurements(app, options);
    declare_pausing(app, options);
    declare_help(app, options);
    return [&] {
        return app.get_subcommands().empty() ? show_status("", options.format()) : options.status;
    };
}

}  // namespace
}  // namespace gpucrypt::cli

int main(int argc, char** argv) {
    gpucrypt::cli::Options options;
    // The command's words must not go through CLI11, which splits one such as [a,b].
    if (argc > 2 && ::strcasecmp(argv[1], "pause") == 0 && std::string_view(argv[2]) == "--") {
        options.command.assign(argv + 3, argv + argc);
        if (options.command.empty()) {
            gpucrypt::log("pause needs a command after '--'; see 'gpucrypt --help'");
            return gpucrypt::exit_usage;
        }
        argc = 2;
    }
    return gpucrypt::run_program(
        "gpucrypt", "Shows, tests and measures the kernel's ciphers on a GPU.", argc, argv,
        [&](CLI::App& app) { return gpucrypt::cli::declare(app, options); });
}
