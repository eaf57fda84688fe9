// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Turns facts about the machine into problems and their remedies.
#pragma once

#include "tools/cli/doctor/facts.h"

namespace gpucrypt::cli {

struct Finding {
    enum Weight { problem, note };

    Weight weight;
    std::string what;
    std::string remedy;
};

std::vector<Finding> diagnose(const Facts& facts);

/// The part of that which is about volumes and headers.
std::vector<Finding> diagnose_storage(const Facts& facts);

}  // namespace gpucrypt::cli
