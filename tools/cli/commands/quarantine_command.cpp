// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/quarantine.h"
#include "gpu_worker/selftest/known_answers.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/measure/burn_in.h"

namespace gpucrypt::cli {
namespace {

/// The engine that has this GPU, if it is in the machine.
std::optional<EngineOptions> find_gpu(const std::string& uuid) {
    constexpr int most_gpus = 1024;
    for (int gpu = 0; gpu < most_gpus; ++gpu) {
        if (emulated_uuid(gpu) == uuid) {
            return EngineOptions{"emulated", gpu};
        }
    }
    for (int gpu = 0; cuda_obstacle(gpu).empty(); ++gpu) {
        if (cuda_uuid(gpu) == uuid) {
            return EngineOptions{"cuda", gpu};
        }
    }
    return std::nullopt;
}

/// Returns an exit status.
int test_and_clear(const std::string& uuid, double seconds) try {
    const auto options = find_gpu(uuid);
    if (!options) {
        fmt::print(
            "{}: stays in quarantine, since it is not here to be tested. If it is gone for good, "
            "or "
            "has passed 'gpucrypt selftest --thorough' on this guest's host, write 0 to "
            "/sys/class/misc/gpucrypt/quarantine\n",
            uuid);
        return exit_failure;
    }
    const auto engine = make_engine(*options);
    check_known_answers(*engine);
    burn_in(*engine, seconds);
    clear_quarantine(uuid);
    fmt::print("{}: cleared. Start its worker: 'systemctl restart gpucrypt.target'\n", uuid);
    return exit_ok;
} catch (const Distrusted& error) {
    fmt::print("{}: stays in quarantine, since {}\n", uuid, error.what());
    return exit_distrusted;
}

}  // namespace

int quarantine(bool clear, double seconds) {
    const bool root = ::geteuid() == 0;
    if (clear && !root) {
        fail("only root can clear the quarantine");
    }
    if (root && std::filesystem::exists("/sys/class/misc/gpucrypt/faulty_gpus")) {
        ModuleDevice module;
        keep_quarantine(module);
    }
    const std::vector<FaultyGpu> gpus = faulty_gpus();
    if (gpus.empty()) {
        fmt::print("No GPU is in quarantine.\n");
    }
    int status = exit_ok;
    for (const FaultyGpu& gpu : gpus) {
        fmt::print("{}\n", gpu.describe());
        checked(std::fflush(stdout), "write the output");
        status = std::max(status, clear ? test_and_clear(gpu.uuid, seconds) : exit_ok);
    }
    return status;
}

}  // namespace gpucrypt::cli
