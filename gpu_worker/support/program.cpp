// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/support/program.h"

#include <CLI/CLI.hpp>
#include <cstdio>

#include "gpu_worker/support/error.h"

namespace gpucrypt {
namespace {

const char* program_name = "gpucrypt";

}  // namespace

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
        try {
            app.parse(argc, argv);
        } catch (const CLI::Success& request) {
            return app.exit(request);
        } catch (const CLI::ParseError& error) {
            log("{}; see '{} --help'", error.what(), name);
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
