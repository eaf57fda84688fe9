// SPDX-License-Identifier: GPL-2.0-only OR MIT
#pragma once

#include "tests/faults/engines.h"

namespace gpucrypt::test {

/// An engine with the fault that a file names at each launch. Any other word there is no fault.
std::unique_ptr<Engine> make_sabotaged_engine(FaultyEngine faulty, std::string file);

}  // namespace gpucrypt::test
