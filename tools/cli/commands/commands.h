// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The subcommands of `gpucrypt`. Each returns an exit status, or throws.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu_worker/engine/engine.h"

namespace gpucrypt::cli {

/// Of one volume, or with no name of everything.
int show_status(const std::string& name, bool json);
int show_metrics();
int set_volume(const std::string& name, const std::string& setting);
/// `only_new` lifts no `never`, and keeps what was set by hand. `changed` is a device that has been
/// opened or refreshed, or is empty for one that has been closed.
int apply_settings(bool only_new, const std::optional<std::string>& changed);
int check_settings(const std::string& path);
/// `seconds` is the length of each measurement. Zero `threads` means the usual number.
int advise(const EngineOptions& options, bool json, unsigned threads, double seconds);
int wait_for_workers(unsigned workers, double seconds);
/// Without `engine_named`, a missing GPU is no failure if the module has a worker to test.
/// The thorough test takes `thorough_s`, and is left out if that is zero.
int selftest(const EngineOptions& options, bool engine_named, double thorough_s);
/// Lists the faulty GPUs. With `clear`, tests each for so long, and clears those that pass.
int quarantine(bool clear, double seconds);
int doctor(const std::vector<std::string>& headers, bool json);
/// A `count` of zero means until interrupted.
int top(double interval, unsigned count);

}  // namespace gpucrypt::cli
