/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// Questions that may never be answered, such as a read of a disk whose I/O is stuck. Each is asked
// in a process of its own, since a thread that is stuck in the kernel keeps a program from exiting.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace gpucrypt::cli {

/// Enough for a disk to spin up.
inline constexpr std::chrono::seconds spin_up_patience{10};

/// Returns nothing if it fails.
using Query = std::function<std::optional<std::string>()>;

struct Answer {
    std::optional<std::string> text;
    bool late = false;
};

/// Runs them side by side, and gives each `limit`. Call it before any thread starts.
std::vector<Answer> run_queries(const std::vector<Query>& queries, std::chrono::seconds limit);

/// Runs a program, with no shell. Its answer is what it prints, if it succeeds.
Query command(std::vector<std::string> words);

}  // namespace gpucrypt::cli
