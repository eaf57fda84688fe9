// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the kernel says about gpucrypt at one moment.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crypto_provider/uapi/gpucrypt.h"
#include "gpu_worker/module/quarantine.h"
#include "tools/cli/devices/opened.h"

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
    std::string gpu{};  ///< Its --gpu, or "host" for a guest's agent. A restart keeps it.
    bool resetting = false;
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

/// A named service that has a caller or a worker, or is in quarantine.
struct Service {
    std::string name;
    u64 version = 0;
    u64 callers = 0;
    u64 workers = 0;
    bool quarantine = false;
    Counters counters{};
};

/// Transforms whose volume the module does not know.
struct Unbound {
    u64 unused = 0;        ///< They have had no request yet.
    u64 unrecognised = 0;  ///< They seem to be dm-crypt's, but its structures have changed.
};

/// The module's table of transforms.
struct Transforms {
    std::map<std::string, Binding> bound{};    ///< By their volume's device number.
    std::map<std::string, Unbound> unbound{};  ///< By algorithm.
    std::map<u64, std::string> settings{};     ///< By the volume's `diskseq`.
};

struct Snapshot {
    std::string version;
    u64 protocol = GPUCRYPT_PROTOCOL;
    std::string offload;
    u64 timeout_ms = 0;
    u64 verify_every = 0;
    u64 serving = 0;
    u64 standby = 0;  ///< Workers that have released their GPU.
    bool paused = false;
    std::string last_end;
    u64 erasure_unconfirmed = 0;
    bool quarantine = false;
    std::vector<FaultyGpu> faulty_gpus;
    std::vector<Worker> workers;
    std::vector<Driver> drivers;
    std::vector<std::string> left_out;  ///< Algorithms that have no driver.
    std::vector<Cost> costs;
    Counters counters;
    bool hold = false;                 ///< What has no setting stays on the CPU.
    std::optional<u64> since_timeout;  ///< In seconds.
    /// By algorithm, such as xts-aes: the kernel's own drivers that have users other than gpucrypt.
    std::map<std::string, std::set<std::string>> drivers_in_use;
    Transforms transforms;
    std::vector<Service> services;
    std::vector<Volume> volumes;     ///< Empty until add_volumes().
    std::vector<Opened> opened;      ///< Likewise.
    std::vector<std::string> holds;  ///< Empty until add_holds().
};

/// Nothing if the module is not loaded. `root` has sys/ and proc/.
std::optional<Snapshot> read_snapshot(const std::filesystem::path& root = "/");

/// Throws if the module is not loaded.
Snapshot require_snapshot();

/// `after`, with each count replaced by how much it has grown since `before`.
Snapshot change_between(const Snapshot& before, Snapshot after);

Transforms read_transforms(const std::filesystem::path& root = "/");

}  // namespace gpucrypt::cli
