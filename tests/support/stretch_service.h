// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A third party's service, as tests/kmod/calls.c has it for the CPU: the input backwards, repeated
// or cut to the output's length, plus the parameters. It refuses a first parameter of 255.
#pragma once

#include "gpu_worker/sdk/include/gpucrypt/worker.h"

namespace gpucrypt::test {

class Stretch : public worker::Service {
public:
    [[nodiscard]] bool accepts(const worker::Job& job) const override {
        return job.parameters[0] != 255;
    }

    void compute(std::span<const worker::Job> jobs) override {
        for (const auto& [input, output, parameters] : jobs) {
            for (std::size_t i = 0; i < output.size(); ++i) {
                output[i] = input[input.size() - 1 - i % input.size()] + parameters[i % 16] + error;
            }
        }
    }

    volatile std::uint8_t error = 0;  ///< A signal's handler may set it.
};

}  // namespace gpucrypt::test
