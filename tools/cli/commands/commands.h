// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The subcommands of `gpucrypt`. Each returns an exit status, or throws.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu_worker/engine/engine.h"

namespace gpucrypt::cli {

enum class Format { brief, verbose, json };

/// Shows one volume, or with no name everything.
int show_status(const std::string& name, Format format);
int show_metrics();
int set_volume(const std::string& name, const std::string& setting, bool save);
/// `only_new` lifts no `never`, and keeps what was set by hand. `changed` is a device that has been
/// opened or refreshed, or is empty for one that has been closed.
int apply_settings(bool only_new, const std::optional<std::string>& changed);
int check_settings(const std::string& path);
/// For a volume, for a cipher, or with neither for everything. `seconds` is the length of each
/// measurement. Zero `threads` means the usual number.
int advise(const std::string& volume, const std::string& cipher, const EngineOptions& options,
           bool json, unsigned threads, double seconds);
/// Likewise, but `seconds` is the length of the whole.
int bench(const std::string& volume, const std::string& cipher, double seconds, bool json);
/// Until resume_gpu(), or while the command runs if there is one.
int pause_gpu(const std::vector<std::string>& command);
int resume_gpu();
int wait_for_workers(unsigned workers, double seconds);
/// Without `engine_named`, a missing GPU is no failure if the module has a worker to test.
/// The thorough test takes `thorough_s`, and is left out if that is zero.
int selftest(const EngineOptions& options, bool engine_named, double thorough_s);
/// Lists the faulty GPUs. With `clear`, tests each for so long, and clears those that pass.
int quarantine(bool clear, double seconds);
int doctor(const std::vector<std::string>& headers, bool json);
/// A `count` of zero means until interrupted.
int top(double interval, unsigned count, Format format);

}  // namespace gpucrypt::cli
