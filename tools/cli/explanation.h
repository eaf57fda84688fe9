// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Why work goes where it goes, in words.
#pragma once

#include "tools/cli/snapshot.h"

namespace gpucrypt::cli {

struct Reason {
    std::string name;  ///< The counter's, without "cpu_".
    std::string meaning;
    u64 requests;
};

/// The reasons for CPU use that occurred, the commonest first.
std::vector<Reason> cpu_reasons(const Counters& counters);

/// One sentence, from the module's state and its counters.
std::string explain(const Snapshot& snapshot);

}  // namespace gpucrypt::cli
