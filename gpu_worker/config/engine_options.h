// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The command-line options that choose an engine.
#pragma once

#include <CLI/CLI.hpp>

#include "gpu_worker/engine/engine.h"

namespace gpucrypt {

inline void add_engine_options(CLI::App& app, EngineOptions& options) {
    app.add_option("--engine", options.name, "cuda (default), or emulated for tests")
        ->transform(CLI::IsMember({"cuda", "emulated"}, CLI::ignore_case, CLI::ignore_space));
    app.add_option("--gpu", options.gpu, "Which GPU, as nvidia-smi numbers them (default 0)")
        ->check(CLI::Range(0, 1023));
}

/// With these a large GPU stands in for a small one.
inline void add_small_card_options(CLI::App& app, EngineOptions& options) {
    app.add_flag("--compact", options.compact,
                 "Use as little shared memory as the smallest GPUs have");
    app.add_option("--multiprocessors", options.multiprocessors,
                   "Use no more than so many (default 48)")
        ->check(CLI::Range(1, 1024));
}

}  // namespace gpucrypt
