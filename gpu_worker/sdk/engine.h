// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The engine of a third party's worker. It polls the rings on the host, and hands batches of jobs
// to their service, which can then launch ordinary kernels.
#pragma once

#include "gpu_worker/engine/engine.h"
#include "gpu_worker/sdk/include/gpucrypt/worker.h"

namespace gpucrypt {

class ThirdPartyEngine : public Engine {
public:
    /// Each launcher gets a service of its own from `make`.
    ThirdPartyEngine(const char* name, u32 version, EngineOptions options, worker::Factory make);

    [[nodiscard]] const EngineInfo& info() const override { return info_; }

    std::unique_ptr<Launcher> launcher_for(const Arena& arena) override;

private:
    EngineOptions options_;
    worker::Factory make_;
    EngineInfo info_;
};

}  // namespace gpucrypt
