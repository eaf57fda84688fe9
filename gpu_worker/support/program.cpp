// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/support/program.h"

#include <CLI/CLI.hpp>
#include <cstdio>

#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

const char* program_name = "gpucrypt";

/// CLI11 would read 050 as octal.
std::string as_decimal(const std::string& given) {
    std::string text = trimmed(given);
    while (text.size() > 1 && text[0] == '0' && std::isdigit(static_cast<uint8_t>(text[1])) != 0) {
        text.erase(0, 1);
    }
    return text;
}

std::string describe(const CLI::App& app, const CLI::ParseError& error) {
    std::vector<std::string> commands;
    for (const CLI::App* command : app.get_subcommands({})) {
        commands.push_back(command->get_name());
    }
    const auto unknown = app.remaining();
    if (commands.empty() || unknown.empty() || unknown[0].starts_with('-')) {
        return error.what();
    }
    const auto nearest = nearest_word(unknown[0], commands);
    return fmt::format("there is no command '{}'{}", printable(unknown[0]),
                       nearest ? fmt::format(" (did you mean '{}'?)", *nearest) : "");
}

}  // namespace

void accept_usual_spellings(CLI::App& app) {
    for (CLI::Option* option : app.get_options()) {
        const std::string type = option->get_type_name();
        if (type.starts_with("INT") || type.starts_with("UINT") || type.starts_with("FLOAT")) {
            option->transform(as_decimal);
        }
        if (option->nonpositional() && option->get_expected_max() == 1) {
            option->take_last();
        }
    }
    for (CLI::App* command : app.get_subcommands({})) {
        accept_usual_spellings(*command->ignore_case());
    }
}

void log_line(std::string_view text) {
    (void)std::fprintf(stderr, "%s: %.*s\n", program_name, static_cast<int>(text.size()),
                       text.data());
}

int run_program(const char* name, const char* purpose, int argc, char** argv,
                const std::function<Action(CLI::App&)>& declare) noexcept {
    program_name = name;
    try {
        CLI::App app(purpose, name);
        app.set_version_flag("--version", fmt::format("{} {}", name, GPUCRYPT_VERSION));
        const Action action = declare(app);
        accept_usual_spellings(app);
        try {
            app.parse(argc, argv);
        } catch (const CLI::Success& request) {
            return app.exit(request);
        } catch (const CLI::ParseError& error) {
            log("{}; see '{} --help'", describe(app, error), name);
            return exit_usage;
        }
        const int status = action();
        checked(std::fflush(stdout), "write the output");
        return status;
    } catch (const Distrusted& error) {
        log_line(error.what());
        return exit_distrusted;
    } catch (const Unsuitable& error) {
        log_line(error.what());
        return exit_unsuitable;
    } catch (const std::exception& error) {
        log_line(error.what());
        return exit_failure;
    }
}

}  // namespace gpucrypt
