// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/processes.h"

#include <fmt/ranges.h>

#include "gpu_worker/config/options.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

constexpr const char* parity = "(gpucrypt-parity)";

struct Process {
    std::string name;
    std::string state;
    std::string command_line;

    [[nodiscard]] bool is_local() const {
        return name != parity && command_line.find("--guest-socket") == std::string::npos;
    }
};

std::vector<int> workers_that(bool (*test)(const Process&)) {
    std::vector<int> pids;
    for (const auto& folder : list_folder("/proc")) {
        // PID (NAME) STATE ...
        const auto fields = split(read_text(folder / "stat").value_or(""), ' ');
        if (fields.size() > 2 && fields[2] != "Z" &&
            (fields[1] == "(gpucryptd)" || fields[1] == "(gpucrypt-guest)" ||
             fields[1] == parity) &&
            test({fields[1], lower_case(fields[2]), read_text(folder / "cmdline").value_or("")})) {
            pids.push_back(std::stoi(fields[0]));
        }
    }
    return pids;
}

}  // namespace

std::string gpu_of_worker(int pid) try {
    const auto words = split(read_text(fmt::format("/proc/{}/cmdline", pid)).value_or(""), '\0');
    if (words.empty() || words[0].ends_with("gpucrypt-guest")) {
        return words.empty() ? "" : "host";
    }
    const auto options = fmt::format("{}", fmt::join(words.begin() + 1, words.end(), " "));
    return std::to_string(parse_worker_options(options).engine.gpu);
} catch (const std::exception&) {
    return "";  // It is some other program's worker.
}

std::vector<int> local_workers() {
    return workers_that([](const Process& process) { return process.is_local(); });
}

bool has_other_workers() {
    return !workers_that([](const Process& process) { return !process.is_local(); }).empty();
}

std::vector<int> stopped_workers() {
    return workers_that(
        [](const Process& process) { return process.state == "t" && process.name != parity; });
}

}  // namespace gpucrypt::cli
