// SPDX-License-Identifier: GPL-2.0-only OR MIT
// /dev/gpucrypt, from the worker's side.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "gpu_worker/engine/engine.h"

namespace gpucrypt {

/// What a worker tells the module about itself and its arena.
struct Offer {
    gpucrypt_geometry geometry{};
    ArenaId arena_id{};
    u64 size = 0;
    std::string engine;
    std::string device;
    int numa_node = -1;
    u64 algorithms = 0;
    gpucrypt_service_id service{};
    std::string uuid{};

    static Offer of(Arena& arena, const EngineInfo& info) {
        return {arena.geometry(), arena.stamp(),   arena.bytes().size(), info.name, info.device,
                info.numa_node,   info.algorithms, info.service,         info.uuid};
    }
};

/// What is wrong, and the remedy, if the module has this protocol. Empty if it is ours.
std::string protocol_mismatch(u64 protocol);

class ModuleDevice {
public:
    enum class Answer { attached, later, wrong_memory };

    /// Throws Unsuitable if the module is of another release.
    ModuleDevice();

    [[nodiscard]] int descriptor() const { return device_.get(); }

    /// Throws on a refusal that no retry would cure. One device attaches once.
    Answer attach(const Offer& offer, gpucrypt_memory memory, u64 address);

    gpucrypt_event read_event();

    /// Hands all requests back to the CPU.
    void leave();

    /// Vouches that the engine is stopped, and that its GPU has no key.
    void detach();

    gpucrypt_usage usage();

    /// Has the module count this device's holder as a worker on standby.
    void announce_standby();

    /// Keeps the workers from serving while this device is open.
    void pause();

    /// Has the CPU serve the volume with this `diskseq` while this device is open. Zero ends that.
    void bypass(u64 sequence);

    /// Runs the module's own checks on every serving worker, and returns their number.
    int selftest();

    /// Puts a GPU in quarantine, or with GPUCRYPT_CHECK_NONE takes it out.
    void set_quarantine(const std::string& uuid, u32 check);

    /// Returns the volume's last setting, or nothing if a later volume has its device number.
    std::optional<u32> set(const gpucrypt_setting& setting);

private:
    UniqueFd device_;
};

/// Logs why an attachment ended, or throws Distrusted if the worker must not come back.
void report_end(u32 end);

}  // namespace gpucrypt
