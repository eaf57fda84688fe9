// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the kernel says about gpucrypt at one moment.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::cli {

struct Worker {
    u64 id = 0;
    std::string state;
    int pid = 0;
    std::string engine;
    std::string device;
    int numa_node = -1;
    u64 rings = 0;
    u64 ring_depth = 0;
    u64 key_slots = 0;
    u64 requests = 0;
    std::vector<std::string> algorithms{};  ///< Those that it serves.
};

struct Driver {
    std::string name;
    std::string algorithm;
    int priority = 0;
    std::string selftest;
    bool wins = false;
    std::string best_other;  ///< The rival with the highest priority.
    u64 transforms = 0;      ///< Its users: volumes, files, sockets and templates.
};

struct Cost {
    std::string op;
    u64 bytes = 0;
    u64 cipher_ns = 0;
    u64 copies_ns = 0;  ///< Zero until measured.
};

using Counters = std::map<std::string, u64>;

struct Snapshot {
    std::string version;
    u64 protocol = 0;
    std::string offload;
    u64 timeout_ms = 0;
    u64 verify_every = 0;
    u64 serving = 0;
    u64 standby = 0;  ///< Workers that have released their GPU.
    std::string last_end;
    u64 erasure_unconfirmed = 0;
    bool quarantine = false;
    std::vector<Worker> workers;
    std::vector<Driver> drivers;
    std::vector<std::string> left_out;  ///< Algorithms that have no driver.
    std::vector<Cost> costs;
    Counters counters;
};

/// Nothing if the module is not loaded. `root` has sys/ and proc/.
std::optional<Snapshot> read_snapshot(const std::filesystem::path& root = "/");

/// Throws if the module is not loaded.
Snapshot require_snapshot();

/// Zero for a counter that this module lacks.
inline u64 count_of(const Counters& counters, const std::string& name) {
    const auto found = counters.find(name);
    return found != counters.end() ? found->second : 0;
}

}  // namespace gpucrypt::cli
