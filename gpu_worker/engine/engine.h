// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An engine runs the resident kernel: on a GPU, or on the host for tests and demos.
#pragma once

#include <memory>
#include <string>

#include "gpu_worker/arena/arena.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt {

struct EngineOptions {
    std::string name = "cuda";
    int gpu = 0;
    bool compact = false;         ///< Use as little shared memory as Turing has.
    bool allow_exclusive = true;  ///< Take a GPU that then admits no other process.
    u32 multiprocessors = 0;      ///< The most to use; zero for as many as are of use.
};

struct EngineInfo {
    std::string name;
    std::string device;
    std::string uuid{};  ///< The GPU's. A third party's engine cannot tell.
    int numa_node = -1;
    u64 algorithms = GPUCRYPT_ALL_ALGORITHMS;  ///< The algorithms to offer.
    gpucrypt_service_id service{};             ///< A service to offer instead.
};

/// Runs an engine's launches on one arena.
class Launcher {
public:
    virtual ~Launcher() = default;

    /// Fills in the engine's own fields of the launch, and runs it. Afterwards the engine has no
    /// key.
    virtual resident::Progress run(resident::Launch launch) = 0;
};

class Engine {
public:
    virtual ~Engine() = default;

    [[nodiscard]] virtual const EngineInfo& info() const = 0;

    /// The engine and the arena must outlive the launcher.
    virtual std::unique_ptr<Launcher> launcher_for(const Arena& arena) = 0;

    /// Destroys its GPU context, in which the driver may have saved keys. It must have no
    /// launcher, and makes a new context for the next.
    virtual void forget() {}
};

std::unique_ptr<Engine> make_emulated_engine(int gpu = 0);
std::unique_ptr<Engine> make_cuda_engine(const EngineOptions& options);

/// Why the cuda engine cannot use this GPU, with the remedy; empty if it is there.
std::string cuda_obstacle(int gpu);

/// As nvidia-smi prints it, for a GPU that is there. This does not open the GPU.
std::string cuda_uuid(int gpu);

inline std::string emulated_uuid(int gpu) { return "emulated-" + std::to_string(gpu); }

inline std::unique_ptr<Engine> make_engine(const EngineOptions& options) {
    return options.name == "emulated" ? make_emulated_engine(options.gpu)
                                      : make_cuda_engine(options);
}

}  // namespace gpucrypt
