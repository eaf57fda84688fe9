// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the programs share: their log, their command line's errors and their exit status.
#pragma once

#include <fmt/format.h>

#include <functional>

namespace CLI {
class App;
}

namespace gpucrypt {

void log_line(std::string_view text);

/// Writes one line to standard error, after the program's name.
template <class... Args>
void log(fmt::format_string<Args...> text, Args&&... args) {
    log_line(fmt::format(text, std::forward<Args>(args)...));
}

/// Numbers are decimal even with a leading zero, the last of a repeated option counts, and a
/// command may have capitals. Call it after the options are declared.
void accept_usual_spellings(CLI::App& app);

using Action = std::function<int()>;

/// `declare` adds the options, and returns what to do once they are parsed.
int run_program(const char* name, const char* purpose, int argc, char** argv,
                const std::function<Action(CLI::App&)>& declare) noexcept;

}  // namespace gpucrypt
