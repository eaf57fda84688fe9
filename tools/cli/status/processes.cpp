// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/processes.h"

#include <fmt/ranges.h>

#include "gpu_worker/config/options.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {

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

std::vector<int> stopped_workers() {
    std::vector<int> pids;
    for (const auto& process : list_folder("/proc")) {
        // PID (NAME) STATE ...
        const auto fields = split(read_text(process / "stat").value_or(""), ' ');
        if (fields.size() > 2 && (fields[1] == "(gpucryptd)" || fields[1] == "(gpucrypt-guest)") &&
            lower_case(fields[2]) == "t") {
            pids.push_back(std::stoi(fields[0]));
        }
    }
    return pids;
}

}  // namespace gpucrypt::cli
