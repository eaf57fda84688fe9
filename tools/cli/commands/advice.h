// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt advise`: whether offloading should gain, for each cipher and each open volume.
#pragma once

#include "tools/cli/devices/ciphers.h"
#include "tools/cli/devices/opened.h"
#include "tools/cli/measure/forecast.h"

namespace gpucrypt::cli {

struct Advice {
    std::string cpu;
    u32 threads = 1;
    EngineInfo engine{};
    std::string obstacle{};  ///< Why no GPU can be used. Then there are no forecasts.
    std::vector<Forecast> forecasts{};
    std::vector<Volume> volumes{};
    std::vector<Opened> opened{};
    bool one_volume = false;  ///< Only `opened` was asked about.
    Cascade cascade{};        ///< If it is not empty, only this was.
};

std::string advice_as_text(const Advice& advice);
std::string advice_as_json(const Advice& advice);

}  // namespace gpucrypt::cli
